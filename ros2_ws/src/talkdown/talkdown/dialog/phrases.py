"""Set phrases: control words, questions to the drone, yes and no, and small talk. Each must be the whole utterance."""

import re
from functools import lru_cache

from talkdown.dialog import replies
from talkdown.dialog.intents import Command, Confirm, Control, Deny, Describe, Intent, NoMove, Status

REQUEST = r"(?:can|could|would|will|why don'?t) (?:you|u|we)"
_COURTESY = re.compile(
    rf"\b(?:{REQUEST}(?: mind)?|(?:i|we)(?: want| need|'d like| would like)(?: you)? to|go ahead and"
    r"|you (?:can|may|should|must|need to|have to)(?!'t)|let'?s|(?:it'?s |it is )?time to"
    r"|(?:make sure|feel free|you(?:'re| are) cleared) to|do you mind|i (?:was )?wonder(?:ing)? if you could"
    r"|if you (?:can|could|would|please)|for (?:me|now)|please|pls|plz|kindly|just|actually|sorry"
    r"|right (?:now|away)|straight away|at once|as soon as (?:possible|you can)|when(?: you'?re)? ready"
    r"|now|immediately|asap|quickly|quick|slowly|gently|carefully|safely"
    r"|(?:thank you|thanks)(?: a lot| (?:very|so) much)?|thx|cheers|(?:the )?drone|talkdown|buddy|mate|hey|hi|hello"
    r"|ok|okay|alright|all right|^right(?=,)|oh|um+|uh+|hm+|so|good(?=,)|great|perfect|yes|yeah"
    r"|(?<=, )over(?=\W*$))\b"
)
_TOKEN = re.compile(r"\w+(?:'\w+)?")

FIRM_STOP = r"s+t+o+p+|halt|abort|freeze|cancel|brake|cease|mayday|pause|belay"
MILD_STOP = (
    r"w+a+i+t+|hold(?! (?:\w+ )?(?:heading|course),? \w)(?: on| up)?|hang on|who+a+h?|wo+a+h|never ?mind"
    r"|scratch that|forget (?:it|that)|(?:that'?s )?(?:far )?enough"
)
_STOP = (
    rf"(?:{FIRM_STOP}|{MILD_STOP}|emergency|stand ?by|hover|loiter|stay|remain|(?:keep|stand|be|sit)(?= still)"
    r"|maintain(?= position)|(?:watch|look) out|(?:don'?t|do not) (?:move|go (?:any ?where|any further))"
    r"|(?:go )?no further|(?:a|one) (?:sec|second|moment)|brakes|estop|kill it|cut it out|knock it off)"
)
_STOP_TRIMMING = (
    r"(?:it|that|this|there|here|right|still|put|tight|steady|in place|(?:your |current )*position|where you are|and"
    r"|(?:for )?(?:a|one) (?:sec|second|moment|minute|bit|while)|everything|all|full|moving|flying|no+|i said|wo)"
)
_HOME = (
    r"(?:home|(?:to )?(?:the |your |our )?(?:home|base|launch|start|starting|take ?off)"
    r"(?: point| position| site| pad)?)"
)
_COME_HOME = (
    rf"(?:(?:come|go|fly|head|get|return|bring(?: it| her| yourself)?)(?: on)?(?: back)? |back )(?:{_HOME}|to me"
    r"|to where (?:you|we) (?:started|took off))|(?:come(?: on)?|bring(?: it)?) back(?: here)?|return|home|rth|rtb"
)
_LAND = (
    r"(?:land(?: it)?|touch ?down|(?:set|put)(?: it| her| yourself)? down|(?:come|go|bring it) (?:down|in)"
    r" (?:and|to) land|descend and land|(?:start|begin) landing)(?:(?: right)? (?:here|there)| where you are)?"
)
TAKE_OFF = r"(?:arm and )?(?:take ?off?|lift ?off|launch|get airborne|get in the air)"
_ORDERS = {
    Command.STOP: rf"(?:{_STOP_TRIMMING} ){{0,8}}{_STOP}(?: (?:{_STOP}|{_STOP_TRIMMING}))*",
    Command.RETURN_AND_LAND: (
        rf"rtl|return to launch|(?:{_COME_HOME}) (?:and then |and |then |to )?{_LAND}|land (?:back )?at {_HOME}"
    ),
    Command.COME_HOME: _COME_HOME,
    Command.GO_BACK: (
        r"(?:(?:go|fly|head|get|move|come) back|back|return) to (?:where (?:you|we|it) (?:were|was|came from)"
        r"(?: before| earlier)?|(?:the|your) (?:last|previous) (?:one|place|spot|position|location|stop))"
        r"|(?:go|fly|head) back|undo(?: that)?"
    ),
    Command.LAND: _LAND,
    Command.TAKE_OFF: TAKE_OFF,
    Command.RESUME: (
        r"(?:resume|continue|proceed|carry on|go on|keep (?:on )?(?:going|flying|moving)|unpause|as you were)"
        r"(?: flying| (?:with )?(?:the |your )?(?:flight|mission|search))?|(?:take|you have)(?: back)? control"
    ),
}
_PHRASES: dict[Intent, str] = {
    **{Control(command): pattern for command, pattern in _ORDERS.items()},
    Describe(): (
        r"(?:tell me |say |describe )?what(?: else)?(?: do| can| are)?(?: you| u)?(?: can| are)? "
        r"(?:see|seeing|looking at)(?: (?:down )?there| here| below(?: you)?| around(?: you)?)?"
        r"|(?:tell me )?what(?:'?s| is) (?:down there|there|here|in (?:your )?(?:view|sight)|visible|nearby|that"
        r"|(?:below|under|beneath|underneath|around|ahead(?: of)?|in front(?: of)?|near)(?: you| us)?)"
        r"|describe(?: (?:the |your )?(?:view|scene|area|surroundings))?|look around|(?:do you )?see anything"
    ),
    Status(): (
        r"(?:(?:what(?:'?s| is)|report|give me|tell me|check) )?(?:(?:your|the|our|a|current) )*"
        r"(?:status(?: report| update| check)?|position|location|height|altitude|heading|sitrep|progress"
        r"|battery(?: level| status| left)?)|report|(?:tell me )?where (?:(?:are|r) (?:you|we|u)|you are|am i|is home)"
        r"|how (?:high|far|far away|far from home)(?: are (?:you|we)| is home)?(?: from home)?"
        r"|how(?:'?s| is) (?:the |your )?battery|how much battery(?: \w+){0,4}"
        r"|(?:which|what) (?:way|direction) are you (?:facing|heading|going|pointing)"
        r"|what are you doing|are (?:you|we) there(?: yet)?|have you arrived|how(?:'?s| is) it going"
    ),
    Confirm(): (
        r"(?:i )?confirm(?:ed)?|y|yep|yup|yea|yeh|ya|aye|sure(?: thing)?|affirm(?:ative)?|absolutely|of course|correct"
        r"|that(?:'?s| is) (?:right|correct)|do it|go ahead|go for it"
    ),
    Deny(): r"(?:no+ )*(?:no+|n|nope|nah|negative|not yet|not|no way|i do not confirm)",
    NoMove(replies.WHERE_THEN, forbids=True): (
        r"(?:no )?(?:not quite|(?:that'?s |you(?:'ve| have)? (?:gone|went) )?(?:a (?:bit|little) )?too far"
        r"|(?:you(?:'ve| have)? )?(?:overshot(?: it)?|(?:missed|passed|went past|flew past) it))"
    ),
    NoMove(replies.HELP): r"help(?: me)?|what can (?:you do|i say)|who are you|how does this work",
    NoMove(replies.LISTENING): (
        r"good (?:morning|afternoon|evening)|how are you|there|(?:can you )?hear me|test(?:ing)?"
    ),
    NoMove(replies.NOTED): (
        r"(?:good|nice)(?: job| work| flying| one)?|job|work|well done|cool|awesome|excellent|(?:good ?)?bye"
        r"|(?:roger|copy)(?: that)?|got it|understood|no problem|(?:don'?t|do not) worry"
        r"|that(?:'?s| is) (?:it|all|the one|good|fine)"
        r"|you(?: have|'ve)? (?:arrived|made it|found it)|you(?:'re| are) there"
    ),
}  # fmt: skip
_PATTERNS = {intent: re.compile(pattern) for intent, pattern in _PHRASES.items()}
_SAYS_YES = re.compile(r"\b(?:yes|yeah)\b|^(?:ok|okay|alright|all right)\W*(?:please\W*)?$")
_SPELT_OUT = re.compile(r"[a-z](?: [a-z]){2,}")
_THAT_ONE = re.compile(r"(?:that(?:'?s| is) (?:it|the one)|(?:that|this) one|exactly)")
_THANKS = re.compile(r"\b(?:thank|thanks|thx|cheers)\b")
_GREETING = re.compile(r"\b(?:hi|hey|hello)\b")


@lru_cache(maxsize=256)
def without_courtesy(text: str) -> str:
    return _COURTESY.sub(" ", text)


def bare_words(text: str) -> str:
    """Without courtesy or punctuation: "Could you land now, please?" comes to "land"."""
    return " ".join(_TOKEN.findall(without_courtesy(text)))


def set_phrase(text: str) -> Intent | None:
    """Takes normalised text."""
    bare = bare_words(text)
    if not bare:
        return _courtesy_alone(text)
    for wording in (_said_once(bare), " ".join(_TOKEN.findall(text))):
        for intent, pattern in _PATTERNS.items():
            if pattern.fullmatch(wording):
                return intent
    return None


def agrees(text: str) -> bool:
    """Words that are a yes only after a question."""
    return bool(_THAT_ONE.fullmatch(bare_words(text)))


def _said_once(bare: str) -> str:
    """Also joins what is spelt out: "R.T.L."."""
    return re.sub(r"^(.{1,30}?)(?: \1)+$", r"\1", bare.replace(" ", "") if _SPELT_OUT.fullmatch(bare) else bare)


def _courtesy_alone(text: str) -> Intent | None:
    if _SAYS_YES.search(text):
        return Confirm()
    if _THANKS.search(text):
        return NoMove(replies.WELCOME)
    if _TOKEN.search(text):
        return NoMove(replies.LISTENING if _GREETING.search(text) else replies.NOTED)
    return None
