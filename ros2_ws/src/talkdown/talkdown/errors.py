"""The two kinds of error that reach a user as one line."""


class InputError(Exception):
    """A file, value or option that cannot be used. Commands exit with status 2."""


class FlightFault(Exception):
    """A fault of link, vehicle, camera or back end. The turn ends as `failed`."""
