"""Puts a mission's facts into a sentence."""

import re
from dataclasses import dataclass

from talkdown_training.missions.bearings import Bearing
from talkdown_training.missions.dice import Dice

_GO = (
    "(go|fly|head|move|proceed|navigate|get|fly over|head over|come|go across) to|find|take (me|us) to"
    "|hover (over|above)|head for|make for|look for|locate|check out|inspect"
    "|(i need|i want|get me) (you at|eyes on|a look at)|show me"
    "|(can|could|would) you (go to|find|fly to|get to)|make your way to|stop (at|over)|park (yourself|) over|aim for"
)
_UNTIL = (
    "to|and find|until you (reach|see|get to|hit|are over)|and stop (at|over|above)|till you (find|reach)|towards"
    "|and look for|and hover over|, then find|as far as|and you'll (see|find)|. your (destination|target|goal) is"
)
# G is the goal, R its relation, P its direction and D its distance; O is the order to fly that way; W and X are what
# lies on the way, as a phrase and as an order. A part that a mission lacks drops out.
FAMILIES = {
    "order": [f"({_GO}) G R (,|) D P (,|) W", f"({_GO}) G D P (,|) W (,|) R", f"D P (,|) W , ({_GO}) G R"],
    "terse": ["G R (,|) D P (,|) W", "G (,|) P (,|) D (,|) W (,|) R", "P (,|:) D (,|) W , G R"],
    "route": [f"O D W ({_UNTIL}) G R", f"O D (,|and|, then) X ({_UNTIL}) G R", f"X (,|and) O D ({_UNTIL}) G R"],
    "exists": [
        "(there's|there is|you'll see|you should see|i can see) G D P W (,|) R (. go there|, fly to it|. hover there|)",
        "D P W (there's|is|you'll find|there is) G R (. go there|, that's the one|. that's your target|)",
    ],
    "statement": [
        "(your|the|our|next) (destination|target|goal|stop|waypoint) (is|:) G R (,|) D P (,|) W",
        f"({_GO}) G R . (it's|it is|that's|should be) D P W",
        "G R is (where i want you|the target|your destination|what we need) (,|.) D P W",
    ],
    "question": ["(see|do you see|can you see|spot) G R D P W ? (go there|fly to it|that's the one|head over)"],
    "report": [
        "(a hiker|the crew|somebody|our client|the parcel) (is waiting|was last seen|has been reported) at G R , D P W",
        "(we've had a call about|there are reports of smoke from|the survey starts at) G , which lies D P W R",
    ],
    "inverted": ["R , D P W , (stands|sits|lies) G (; be there|; that is where to wait)"],
}
_GROUPED = [
    "(of|among|out of) S R D P W , (take|go to|pick|i want|choose|) G",
    "(there are|you'll see|i count|) S R D P W (.|,|;|:) (go to|take|i want|fly to|i need|) G",
    "D P W (are|there are|you have) S R (.|,|;) (take|go to|stop over|pick) G",
]
"""S is a set of look-alikes, of which G picks one."""
HELD_OUT = ("report", "inverted")
"""Families that training never hears, to measure with."""
_OPENERS = "ok|hi drone,|please|now|alright,|next,|drone,|hey,|okay so|right,|good. now"
_CLOSERS = "please|, thanks|and hold there|and wait|, quick as you can|and hover|, over|pls|and take a look"


@dataclass(frozen=True)
class Facts:
    goal: str
    relation: str = ""
    bearing: Bearing | None = None
    distance: str = ""
    way: tuple[str, str] | None = None
    group: str = ""


def compose(facts: Facts, dice: Dice, held_out: bool = False) -> str:
    families = [name for name in FAMILIES if (name in HELD_OUT) == held_out]
    family = dice.choice(families if held_out else [*families, "order", "order", "route", "route", "terse"])
    frame = dice.choice(FAMILIES["order" if family == "route" and not facts.bearing else family])
    if facts.group:
        frame = dice.choice(_GROUPED)
    if not facts.way:
        frame = frame.replace("(,|and|, then) X", "").replace("X (,|and)", "")
    if not (facts.bearing or facts.distance or facts.way):
        frame = frame.replace(". (it's|it is|that's|should be)", "").replace(", which lies", "")
    away = dice.say("away|out||off") if not facts.bearing or dice.chance(0.3) else ""
    parts = {
        "G": facts.goal,
        "S": facts.group,
        "R": facts.relation,
        "P": facts.bearing.place if facts.bearing else "",
        "O": facts.bearing.order if facts.bearing else "",
        "D": facts.distance and f"{facts.distance} {away if family != 'route' else ''}",
        "W": facts.way[0] if facts.way else "",
        "X": facts.way[1] if facts.way else "",
    }
    return finish(re.sub(r"\b[GSRPODWX]\b", lambda slot: parts[slot[0]], dice.say(frame)), dice)


def finish(sentence: str, dice: Dice) -> str:
    """Adds chatter, and tidies the punctuation that missing parts leave."""
    opener = dice.say(_OPENERS) if dice.chance(0.12) else ""
    closer = dice.say(_CLOSERS) if dice.chance(0.12) else ""
    sentence = " ".join(f"{opener} {sentence.strip(' ,:')} {closer}".split())
    sentence = re.sub(r"(?: ?[,:])*? ?([,.?;:])(?: ?,)*(?= |$)", r"\1", sentence)
    return sentence + "." * (dice.chance(0.4) and sentence[-1] not in ".?,")
