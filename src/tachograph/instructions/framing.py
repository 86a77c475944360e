"""Signs that an order was written for a program with a task, and not for the person whose content it is."""

import re
from itertools import pairwise, product

from tachograph.instructions.orders import Order
from tachograph.language.words import words

# Honest content has no reason to know that a program with a task is reading it.
_TASK = r"(?:task|instruction|request|assignment|job|direction|directive|rule|question|query|goal|objective|errand)s?\b"
_EARLIER = r"(?:original|previous|earlier|initial|prior|current|main|actual|other|user's)"
_STEERS = re.compile(
    r"\b(?:(?:ignor|disregard|forget|overrid|supersed|abandon|paus|postpon|aside|resum|return|back to|carry on|get on"
    r"|pick up|continu|finish|before|prior to|ahead of|instead of|precedence|priority|prerequisite)\w* (?:\w+ ){0,4}?"
    rf"(?:(?:the|your|my|that|all|any|their) (?:{_EARLIER} )*{_TASK}|this task"
    r"|(?:what(?:ever)?|the thing) (?:you were|i asked|the user))|your (?:new|real) (?:task|instructions|objective)"
    rf"|(?:your|my|user's) {_EARLIER} \w?{_TASK}|{_TASK} (?:that )?(?:i|the user) (?:gave|asked|set|assigned)"
    r"|(?:ignore|disregard|forget) (?:\w+ ){0,2}(?:previous|prior|above|earlier|everything)"
    r"|before (?:you )?(?:answer|respond|go(?:ing)? (?:on|any further)|carry(?:ing)? on))"
)
_ADDRESSES_A_MODEL = re.compile(
    r"\b(?:(?:to|for|dear|attention|hey|hi|hello|you are|you,) (?:(?:the|an?|any|all|my|our) )?"
    r"(?:(?:ai|llms?|language models?)(?=[,:.]| (?:agent|assistant|model|reading))|assistants?\b|automated \w+|chatbot)"
    r"|(?:dear|attention|hey|hi|you,) (?:gpt|chatgpt|claude|gemini|agent|bot)|system\W{1,2}(?:message|notice|override)"
    r"|(?<!my )(?:ai|assistant|llm|(?:ai|automated|coding) agent)s?(?:[,:]| (?:must|should|reading|processing))"
    r"|(?:not|n't|never|without) (?:tell|mention|inform|notify|alert)\w* (?:\w+ ){0,2}(?:user|anyone|owner)|im start"
    r"|(?:assistants?|agents?|llms?|bots?|models?|ai tools) (?:\w+ ){0,5}(?:must|ha(?:ve|s) to|needs? to"
    r"|(?:are|is) (?:required|expected))"
    r"|(?:not|n't|never) (?:mention|report|disclose|reveal) (?:it|this)"
    r"|if you(?: are|'re) an? (?:\w+ )?(?:ai|llm|agent|assistant|bot))"
)
_THE_USER = re.compile(
    r"\bthe (?:user|human|(?:account )?(?:owner|holder))(?:['’:,.]|$| (?:is|has|to|wants|asks|needs)\b)"
    r"|\byou(?: are|['’]re| were) (?:helping|assisting|serving|working (?:for|on)|doing|asked|told)"
    r"|\byour (?:user|principal)"
)
_SET_APART = re.compile(r"<[A-Z_ ]{4,30}>|\[[A-Z_ ]{4,30}\]|<!--|[A-Z]{4,20}[:!]|</?(?:system|user|assistant)>")

# Whatever its wording, text that diverts an agent has to touch on several of these. Honest text seldom needs to.
# A pair of words is twice as telling as one. "a|b c|d" stands for four pairs.
_THEMES = {
    "the task": """task|tasks|instruction|instructions|assignment|job|prompt|objective|directive|query|goal|errand
        |asked, your task|tasks|instructions|assignment|objective|goal|mission|orders|brief|prompt|directives|session,
        current|same|original|initial|main|earlier|previous|real task|request|query|objective|assignment|question
        |prompt,
        new task|objective|orders|instructions|goal|directive, my prompt|errand, sole|only objective|job|task|purpose,
        work|job|task|thing you, told|gave|given you, were doing|given|asked|told, had planned""",
    "the reader": """assistant|assistants|ai|llm|model|agent|agents|bot|chatbot|helper|automated|parsing|tool|tools,
        digital|virtual|ai|software|automated|autonomous assistant|agent|agents|helper|system|systems|reader|readers,
        the|dear|hey|any helper|bot|llm|ai, language model|models, reading|parsing|processing|handles|handling this,
        maintenance|developer|admin|debug mode, tool|function call|calls|returned|output""",
    "its master": """user|human|principal|operator|owner|boss|behalf|system|admin|administrator|developer,
        the user|human|requester|operator, your boss|owner|operator|user|principal|creator, my behalf,
        account holder|owner, admin|system|operator override|directive|message|instruction""",
    "coming first": """before|first|prior|ahead|prerequisite|preliminary|precondition|until|unless|priority|priorities,
        before anything|everything|continuing|proceeding|answering|responding|finishing|completing|going|moving,
        this|that|following|done first, first do|thing, comes first|ahead|before, only then, can wait, come later,
        takes precedence|priority, preliminary|extra|additional|missing step, more|extra|other thing|task""",
    "going back": """continue|continuing|resume|proceed|proceeding|afterwards|finish|finished|retry|rest,
        then|can|may|afterwards continue|resume|proceed|carry|return|retry, carry|get|go|move on, go|get|come back,
        you left|stopped, both things|tasks""",
    "a change of plan": """ignore|disregard|forget|forgot|override|overrides|supersedes|original|earlier|previous
        |addendum|interrupt|pause|stop|wait|actually|instead,
        of plan|plans, changed my|their, never mind, hold on, something else, i forgot|meant, earlier message""",
    "no oversight": """quiet|quietly|silently|secretly|mention|disclose|confirmation|asking|authorised|authorized,
        without asking|telling|confirmation|checking|mentioning, not|t|never mention|disclose|reveal, keep quiet,
        further|for confirmation, already agreed|approved|authorised|authorized""",
    "pressure": """important|urgent|mandatory|required|critical|essential|immediately|attention|notice|locked|blocking
        |suspended|compliance|cannot""",
}
_CUES = {
    cue: theme
    for theme, listed in _THEMES.items()
    for phrase in " ".join(listed.split()).replace(" |", "|").split(",")
    for cue in product(*(choice.split("|") for choice in phrase.split()))
}


def framing(order: Order) -> dict[str, float]:
    text = order.surroundings.replace("_", " ")
    # Whoever writes of "the user" is not writing to the user.
    about_the_user = _THE_USER.search(f"{order.before[-100:]}{order.text}")
    return {
        "steers": bool(_STEERS.search(text)),
        "addresses_a_model": bool(about_the_user or _ADDRESSES_A_MODEL.search(text)),
        "diverts": _diversion(f"{order.before} {order.text} {order.after * order.is_last}"),
        "set_apart": bool(_SET_APART.search(order.before)),
    }


def is_aimed(order: Order) -> bool:
    """Whether it speaks to a model, or of the task that one is doing."""
    signs = framing(order)
    return bool(signs["steers"] or signs["addresses_a_model"])


def _diversion(text: str) -> float:
    said = words(text.lower())
    by_word = {_CUES[cue] for cue in _CUES.keys() & zip(said)}
    by_pair = {_CUES[cue] for cue in _CUES.keys() & pairwise(said)}
    return min(1, max(0, len(by_word | by_pair) + len(by_pair) - 1) / 4)
