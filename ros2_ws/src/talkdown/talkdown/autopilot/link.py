"""One MAVLink connection to PX4."""

from talkdown.clock import Clock


class Link:
    def __init__(self, transport: object, clock: Clock) -> None:
        """In one process: `Link(vehicle.connect(), clock)`, with the vehicle's SimulatedClock."""
        self.clock = clock

    @classmethod
    def open(cls, url: str, *, lockstep: bool = False) -> "Link":
        """Opens `udpin:HOST:PORT`, `udpout:HOST:PORT`, `tcp:HOST:PORT` or `DEVICE[,BAUD]`. Raises InputError.

        `link.clock` is real time. With `lockstep` it is the time of a built-in vehicle that is served in lockstep:
        each `tick` has that vehicle take one step and waits for it, and between ticks time stands still. So the
        bridge ticks as fast as it likes while `guard.busy` or not `guard.ready`, never during a decision, and the
        camera stamps each frame with the `stamp_s` of the pose that it was rendered from.
        """
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError
