import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkdown.coordinates import join_places, parse_lat_lon, parse_places
from talkdown.errors import InputError

SEEDED = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    "text",
    [
        "-33.9,151.21", " -33.9,  151.21 ", "-33.9 151.21", "-33.9\t151.21\r\n", "-33.9;151.21", "-33.9/151.21",
        "(\u221233.9, +151.21)", "[-33.9, 151.21]", "\u202a\u201333.9,\u00a0151.21\u202c", "-33.9°, 151.21°",
        "33.9°S 151.21°E", "33.9° S, 151.21° E", "33.9 s, 151.21 e", "33.9S151.21E", "33.9ºS 151.21ºE",
        "S33.9 E151.21", "S 33.9° E 151.21°", "S33.9E151.21", "151.21E 33.9S", "-33.9, 151.21E",
        "33°54'00.0\"S 151°12'36.0\"E", "33° 54\u2032 0\u2033 S, 151° 12\u2032 36\u2033 E", "33°54'S 151°12'36''E",
        "33°54\u2019S 151°12\u201936\u201dE", "S 33° 54.000' E 151° 12.600'", "33 54 0 S 151 12 36 E",
        "-33°54', 151°12.6'", "-33,9 151,21", "-33,9, 151,21", "33,9°S; 151,21°E", "-33.9\uff0c151.21",
        "lat: -33.9, lon: 151.21", "Longitude=151.21 Latitude=-33.9", '{"lat": -33.9, "lng": 151.21}',
        "geo:-33.9,151.21?z=17", "@-33.9,151.21,17z", "https://maps.example/@-33.9,151.21,312m/data=x",
        "https://maps.example/place/X/@-33.8,151.1,17z/data=!3m1!4b1!8m2!3d-33.9!4d151.21!16s" + "x" * 300,
        "https://maps.example/?q=-33.9,151.21", "https://maps.example/?api=1&query=-33.9%2C151.21",
        "https://maps.example/#map=17/-33.9/151.21", "https://maps.example/?mlat=-33.9&mlon=151.21#map=9/-33.8/151.1",
    ],
)  # fmt: skip
def test_places_are_read_as_maps_give_them(text):
    assert parse_lat_lon(text) == pytest.approx((-33.9, 151.21), abs=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "", "33.9", "1,2,3", "1,2,3,4", "33 54 151", "nan,nan", "1e1,2", "-33.9S,151.2E", "33N 151S", "N33S 151E",
        "33°60'S 151°E", "33.5°30'S 151°E", "33.9 151.2 17", "33.9, - 151.2", "1," * 5000,
    ],
)  # fmt: skip
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="as LAT,LON, such as"):
        parse_lat_lon(text)


@pytest.mark.parametrize(
    ("text", "cause"), [("151.2,-33.9", "swapped; try -33.9,151.2$"), ("499000,4150000", "in degrees$")]
)
def test_numbers_that_are_no_place(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_lat_lon(text)


@pytest.mark.parametrize("text", ["1.5,-2,3,4", "1.5, -2 3, 4", "(1.5, -2), (3, 4)", "1°30'N 2°W, 3°N 4°E"])
def test_two_places(text):
    assert parse_places(text, 2) == [(1.5, -2), (3, 4)]


@SEEDED
@given(st.integers(-90 * 3600, 90 * 3600), st.integers(-180 * 3600, 180 * 3600))
def test_any_place_is_the_same_in_each_notation(lat_s, lon_s):
    def spelled(seconds, letters):
        return f"{abs(seconds) // 3600}°{abs(seconds) // 60 % 60:02}'{abs(seconds) % 60:02}\"{letters[seconds < 0]}"

    place, lat, lon = (lat_s / 3600, lon_s / 3600), spelled(lat_s, "NS"), spelled(lon_s, "EW")
    for text in f"{lat} {lon}", f"{lon}, {lat}", "{:.9f}, {:.9f}".format(*place):
        assert parse_lat_lon(text) == pytest.approx(place, abs=1e-9)


@SEEDED
@given(st.text("0123456789.,;-°'\" NSEW") | st.text())
def test_any_text_gives_a_place_on_earth_or_an_input_error(text):
    try:
        lat, lon = parse_lat_lon(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert abs(lat) <= 90 and abs(lon) <= 180


@pytest.mark.parametrize(
    ("typed", "joined"),
    [
        ("--start|37.4,|-140.9|80 m north", "--start=37.4, -140.9|80 m north"),
        ("hold|--start=37.4|140.9|--json", "hold|--start=37.4 140.9|--json"),
        ("--start|37.4°|S,|140.9°|W|north", "--start=37.4° S, 140.9° W|north"),
        ("--start|37.4,140.9|W", "--start=37.4,140.9|W"),
        ("--start|37.4,|the red roof", "--start|37.4,|the red roof"),
        ("--height|37|40|--start", "--height|37|40|--start"),
    ],
)
def test_an_unquoted_place_becomes_one_word(typed, joined):
    assert join_places(typed.split("|"), {"--start": 1}) == joined.split("|")
