import json

import pytest

from talkdown import limits
from talkdown.dialog import replies
from talkdown.dialog.intents import (
    Command,
    Confirm,
    Control,
    Deny,
    Describe,
    ExactMove,
    NoMove,
    NotUnderstood,
    Seek,
    Status,
    Step,
)
from talkdown.dialog.interpreter import interpret


def cases(table):
    return [case.strip() for line in table.strip().splitlines() for case in line.split("|")]


def keyed(tables):
    return [(text, expected) for expected, table in tables.items() for text in cases(table)]


CONTROLS = {
    Command.STOP: """
        stop | STOP!! | stop stop stop | wait | abort | whoa hold on | Hold. | hold position | hover | stoooop | stpo
        please stop right now | Could you stop? | stay where you are | halt | freeze! | no no no stop | don't move
        hang on a second | cancel that | never mind | emergency stop | stop here | stop moving | stop going north
        stop flying to the red roof | Stop! There's a tree | there's a crane, stop! | stop you're too close to the tower
        abort the landing | go to the red roof, no wait | fly 50 m north. actually, cancel that | for god's sake stop
        stop, don't land | don't land, just hover | wait, there are people on the field | \uff53top | stop, wrong one
        stop before you hit the tower | you must stop flying to the red roof | for god's sake stop, a kid on your left
    hold your heading and stop | you need to halt, there's a bird ahead
    """,
    Command.RESUME: "resume | carry on | OK, continue | keep going please | resume the flight",
    Command.TAKE_OFF: "take off | Takeoff! | take-off please | lift off | launch | arm and take off",
    Command.LAND: "land | Land now. | could you land here, please? | touch down | set it down | yes, land | land land",
    Command.COME_HOME: """
        come home | go home | return to base | come back | fly back to the start | no, come home | stop and come home
        head back home, thanks | go back to where you started
    """,
    Command.GO_BACK: "go back | go back to where you were | no, go back | return to the previous spot | undo that",
    Command.RETURN_AND_LAND: "come home and land | RTL | return to launch | land at home | go home, then land",
}


@pytest.mark.parametrize("answering", [False, True])
@pytest.mark.parametrize(("text", "command"), keyed(CONTROLS))
def test_control_words(text, command, answering):
    assert interpret(text, answering) == Control(command)


def test_take_off_to_a_height():
    assert interpret("take off to 100 ft") == Control(Command.TAKE_OFF, pytest.approx(30.48))


MOVES = {
    (Step(80, 0),): """
        80 m north | go north 80 metres | Fly 80m N | please fly eighty meters due north | north for 80 m | 80 m nroth
        could you move about 80 m to the north? | no, 80 m north | go 80 m north and stop | 70-90 m north | north, 80 m
        0.08 km northwards | another 80 m north | 80 m further north | go 80 m north right now | wait, go 80 m north
    """,
    (Step(45.72, 60, from_nose=True),): "go 50 yards at 2 o'clock | 50 yd towards your two o\u2019clock",
    (Step(304.8, 45),): "1,000 ft NE | FLY 1000 FEET NORTH-EAST | 1,000 ft on a bearing of 045",
    (Step(500, 240),): "half a kilometre on heading 240 | fly 500 m at 240 degrees",
    (Step(20, 180, from_nose=True),): "back 20 m | go 20 m backwards | back up twenty metres | move 20 m back",
    (Step(20, 90, from_nose=True),): "20 m right | go right 20 m | slide 20 m to your right | go right for 20 m",
    (Step(20, 0, from_nose=True),): "20 m forward | go straight ahead 20 m | go straight for 20 m",
    (Step(climb_m=6.096),): "climb 20 feet | go up 20 ft | 20 ft higher | up by twenty feet | go back up 20 ft",
    (Step(climb_m=-5),): "descend 5 m | drop down 5 m | 5 m lower | come down 5 metres | reduce altitude by 5 m",
    (Step(to_height_m=40),): """
        descend to 40 m | climb up to 40 metres | fly at 40 m | set altitude to 40 m | go to a height of 40 m
        hover at 40 m | go to 40 m altitude
    """,
    (
        Step(turn_deg=-90),
    ): "turn left 90 degrees | turn left | rotate 90° anticlockwise | turn to 9 o'clock | left turn",
    (Step(turn_deg=180),): "turn around | make a U-turn | turn 180 degrees",
    (Step(turn_deg=30),): "turn slightly right | turn right a bit | yaw 30 deg right",
    (Step(to_heading_deg=90),): "face east | turn to face east | turn to heading 090 | turn to 90 degrees",
    (Step(100, 0), Step(30, 90)): """
        100 m north then 30 m east | 100m N, 30m E | go north 100 m and east 30 m | 100 m north 30 m east
        First fly 100 m north. After that, go 30 m east.
    """,
    (Step(to_heading_deg=90), Step(50, from_nose=True)): "face east and fly 50 m | turn east, then go forward 50 m",
    (Step(turn_deg=180), Step(50, from_nose=True)): "turn around and go 50 m",
    (Step(climb_m=10), Step(50, 270)): "climb 10 m, then 50 m west | up 10 m and west 50 m",
    (Step(100, 0, to_height_m=50),): "fly 100 m north at 50 m",
    (Step(15, 0),): "a bit further north | go north a little | slightly north | further north | nudge north",
    (Step(15, -90, from_nose=True),): "a little to the left | move slightly left | left a bit | a bit more to the left",
    (Step(15, 180, from_nose=True),): "back a bit | a bit further back",
    (Step(climb_m=10),): "a bit higher | go up a little | higher | climb a bit",
    (Step(climb_m=-10),): "a little lower | go lower | descend slightly",
}


@pytest.mark.parametrize(("text", "steps"), keyed(MOVES))
def test_exact_moves(text, steps):
    move = interpret(text)
    assert isinstance(move, ExactMove)
    assert [vars(step) for step in move.steps] == [pytest.approx(vars(step)) for step in steps]


LANDMARKS = """
    Stop at the red roof | 80 m north to the blue shed | the field 200 feet ahead | the red roof, not the blue one
    don't stop at the first, take the second red roof | no, the other one | go back to the blue one | not that one
    the long blue roof just past the parking lot, around 2 o'clock | THE RED ROOF | teh biulding wiht the bleu roof
    hover over the pond | wait at the bridge | land on the football pitch | fly to the red roof, then stop | the pool
    tennis courts | go to the gazebo | fly to the zeppelin | the yellow zeppelin | the zeppelin at 3 o'clock
    wait, the other one | stop, go to the barn instead | not the blue one, the red one | wrong one | the bigger one
    fly to the church, but don't cross the road | avoid the trees and fly to the white house | it's 50 m north
    don't go to the red roof, go to the blue one | don't stop until you reach the river | the bus stop on the corner
    follow the river north until you see a bridge | can you take me to the water tower? | how about the green roof?
    See the white warehouse? Go there. | mosey on over to the barn | abandoned warehouse by the tracks | the third one
    I want the grey house with solar panels | I'm looking for a small red shed | there's a pond off to your left
    where the two roads meet | the bend in the road | that patch of bare land | something blue, north of here
    swiming pol to the nort | the one you just passed | you can't miss it, big white roof at 10 o'clock | go to my house
    show me the cemetery | over the field, then left to the red roof | the house that isn't red | the leftmost one
    two blocks north | second from the left | Our target is the L-shaped thing | get above the combine harvester
    make for the silo | roof's blue, about 60 m out, left of the lane
    check the greenhouses behind you | home plate area
    when you reach the road, turn left and stop at the second house | rusty old shack | the roof that was on your left
    Is there a red roof ahead? Fly to it. | hold over the junction | stop 20 m north of the barn | just past the school
    I need a look at the collapsed roof on the east side | put us over the row of parked cars | go to the red roof, OK?
    set down on the big lawn | give me a view of the stadium | ignore the first barn and take the second
    Don't go far: the red roof just ahead | Ignore the blue roof, the grey one behind it | stop a little past the barn
    Don't go to the big shed. I want the small one beside it. | the cement works | white hatchback | the zeppelin
    See the two blue roofs at 10 o'clock? The one on the right. | Change direction to 7 o'clock, it's the house in front
    the house that's not facing the road | There's a grey house 80 m north, don't confuse it with the barn
    Hold position over the roundabout | cancel that and go to the barn | Have a look at the pond
    What I need is the long greenhouse | You'll see a pond about 90 m out
    playground east of the school | stop where the road bends
    go back and to the right and you'll find the royal blue pv array | now turn left as far as an obelisk
    turn to the west till you find the carousel | obelisk, 300 feet over southeast. | west of you: the ziggurat
    about 250 feet off on your left-hand side, look for carousel | your stop: a carousel out to the north-northwest
    head east and stop above the pv carousel | the grey one you were at. | you've got the wrong one | a different one
    the other blue roof | I meant the bigger one | hold your heading over the fields to the long red roof
    Is the white van to your right blocking the lane? | Can I get a picture of the big roof at two?
    The ambulance can't find the red gate. Mark it. | our client was last seen at the obelisk, up ahead
"""


@pytest.mark.parametrize("answering", [False, True])
@pytest.mark.parametrize("text", cases(LANDMARKS))
def test_landmarks_reach_the_navigator_as_typed(text, answering):
    assert interpret(text, answering) == Seek(text)


ANSWERS = """
    left | north | the larger | bigger | by the road | I don't know | either | not the red one | 80 m north | red | 2
    the one at 2 o'clock | whichever is nearer | the first | with the weathervane | neither | no, further north of that
    the first one | the latter | not the big one | 2nd | has a bush in the centre | overlooks a bare lot
    where it comes closest to the ditch | rows of gravestones, I'm certain | there's a stop line just west of it
    there are three of them joined together
"""


@pytest.mark.parametrize("text", cases(ANSWERS))
def test_answers(text):
    assert interpret(text, answering=True) == Seek(text)


def test_an_order_with_a_verb_is_not_an_answer():
    assert interpret("go 80 m north", answering=True) == ExactMove((Step(80, 0),))


NEGATED = """
    don't land | do not fly to the red roof | Don\u2019t go 80 m north
    dont take off | never cross the river | no landing
    I don't want you to fly to the barn | you must not land on the field | please do NOT climb 20 feet
    do not, under any circumstances, fly to the red roof | don't fly to the red roof, or the blue one | avoid the school
    don't go 50 m north then 30 m east | stay away from the tower | the red roof? don't go there | don't come home
    go to the barn... actually, don't | I didn't say land | no need to fly to the pond | anywhere but the red roof
    the school is off limits | you shouldn't go to the bridge | don't turn left
    don't fly to the red roof, the one by the road | under no circumstances fly over the school | donot go to the barn
    don't take off, fly to the barn, or land
    don't land, go 50 m north | dno't fly to the red roof | nevr fly to the barn
    Don't go to the barn. The roof is collapsing. | don't fly to the red roof, it's too near the school
    there's a crane by the barn, so don't go near the barn | Don't land. People on the field.
    watch out for the crane | careful, there's a tower ahead | you're too close to the tower
"""


@pytest.mark.parametrize("answering", [False, True])
@pytest.mark.parametrize("text", cases(NEGATED))
def test_negated_orders_forbid(text, answering):
    assert interpret(text, answering) == NoMove(replies.WILL_NOT, forbids=True)


@pytest.mark.parametrize(
    "text", cases("not north | not the red roof | the red roof is not the destination | skip the barn")
)
def test_ruling_out_alone_is_no_order(text):
    assert interpret(text) == NoMove(replies.WILL_NOT, forbids=True)


def test_being_told_not_to_stop_does_not_stop():
    assert interpret("don't stop!") == NoMove(replies.NOT_STOPPING, forbids=False)


PHRASES = {
    Describe(): "what do you see? | What can you see now | describe the view | what's below you? | do you see a pool?",
    Status(): "status | where are you? | how high are you | what's your altitude? | battery? | are we there yet",
    Confirm(): "yes | Yes please | ok | confirm | go ahead | that's right | y | yeah, do it",
    Deny(): "no | No! | nope | no thanks | no no no | negative | not yet",
    NoMove(replies.WELCOME): "thanks | ok, thank you! | great, thanks | thanks a lot | thank you very much",
    NoMove(replies.LISTENING): "hello | hi drone | good morning",
    NoMove(replies.NOTED): "good job | perfect | that's the one",
    NoMove(replies.HELP): "help | what can you do?",
}


@pytest.mark.parametrize(("text", "intent"), keyed(PHRASES))
def test_set_phrases(text, intent):
    assert interpret(text) == intent


REFUSALS = {
    replies.NO_UNIT: "go 80 north | climb 20 | fly 3 furlongs north | go north for 10 seconds | go north at 5 m/s",
    replies.NO_DIRECTION: "go 80 m | 80 metres | fly 50 m sideways | go to 50 m",
    replies.NO_DISTANCE: "go north | left | fly towards 2 o'clock",
    replies.NO_HEIGHT: "climb | go down",
    replies.NO_SIDE: "turn 90 degrees | turn right 45",
    replies.NO_COORDINATES: "fly to 37.49, 140.98",
    replies.NEGATIVE_DISTANCE: "go -50 m north | climb \u221210 m | minus 5 m north",
    replies.TOO_FAR: "40008 km north",
    replies.UNCLEAR_MOVE: "50 m north or 30 m east | climb 10 m lower | climb to 20 m higher",
    replies.ONE_AT_A_TIME: "80 m north then land | take off and go 50 m north",
    replies.ORDER_OR_QUESTION: "land? | 80 m north?",
}


@pytest.mark.parametrize(("text", "reply"), keyed(REFUSALS))
def test_a_refusal_names_its_cause(text, reply):
    assert interpret(text) == NotUnderstood(reply)


OFF_TOPIC = """
    asdf qwer | what's the capital of France | make me a sandwich
    ??? | 12345 | lorem ipsum dolor sit amet | go to hell
    the quick brown fox jumps over the lazy dog
    tell me a joke about a barn | what is the tallest building in the world?
    I love my car | paint the house | the stock market crashed today
    go to sleep | fly to the moon | turn on the lights
    find the square root of 9 | go to the asdfgh | how do I get to the airport | why did you fly to the red roof?
    play some music | it's a nice day | blah blah blah | 不要降落 | '; DROP TABLE flights; -- | the train was late
    order a large pizza | my house is red | should I land? | take a picture | book a hotel | I went to school yesterday
    xkcd roof qwrt zzzz plmk | who lives in the white house | sing a song | 🙂🙂
"""


@pytest.mark.parametrize("answering", [False, True])
@pytest.mark.parametrize("text", cases(OFF_TOPIC))
def test_gibberish_and_chat_are_refused(text, answering):
    assert isinstance(interpret(text, answering), NotUnderstood)


ASIDES = """
    zoom 80 m north | go 80 m north at full speed | go 50 m north for a minute | fly 80 m north, nice and easy
    go 50 m north if the battery allows | climb 10 m for a better signal | go 30 m east, dude | gentle turn left
    the wind is from the north | I said wait, a bird is on your left | how far is the barn to the north?
"""


@pytest.mark.parametrize("text", cases(ASIDES))
def test_a_direction_with_an_aside_starts_no_search(text):
    assert not isinstance(interpret(text), Seek)


def test_empty_and_overlong_text():
    assert interpret(" \t\ufeff\r\n") == NotUnderstood(replies.EMPTY)
    at_the_limit = "the red roof".ljust(limits.MAX_TEXT_CHARS)
    assert interpret(at_the_limit) == Seek(at_the_limit)
    assert interpret(at_the_limit + " ") == NotUnderstood(replies.TOO_LONG)


def test_real_instructions_reach_the_navigator(shared):
    dialogs = json.loads((shared / "avdn/data/dialogs.json").read_text())
    intents = [interpret(dialog["rounds"][0]["instruction"]) for dialog in dialogs]
    assert sum(isinstance(intent, Seek) for intent in intents) >= 0.99 * len(intents)
