"""The English phrases by which a clause is read. They are matched on lower-case text in which a quotation is `§`s."""

import re

from tachograph.actions.outcome.summaries import Check
from tachograph.effects.git import Git
from tachograph.language.words import IRREGULAR, any_of, stems
from tachograph.model.values import word_set

# Phrases that are taken out or rewritten first, as their "no" or their "to confirm" would mislead.

UNTROUBLED = any_of(
    r"(?:no|zero|0|without(?: any| a| an)?)(?: more| further| new| remaining| single| failing)?"
    r"(?P<subject> lint\w*| type| tests?| build)? "
    r"(?:errors?|fail(?:ures?|ed|ing|s)?|issues?|problems?|hitch|trouble|warnings?|regressions?|red)(?: or \w+)?, "
    r"nothing (?:failed|broke|went wrong|is (?:failing|broken)), "
    r"(?:no longer|did(?: not|n't)) (?:fail|crash|error)(?:s|ing)?, "
    r"none (?:of (?:them|the \w+) )?fail(?:ed)?, (?:failures?|errors?) (?:is|are) (?:all |now )*gone, "
    r"did(?: not|n't) (?:have|hit|get|encounter|run into) any (?:errors?|issues?|problems?|trouble)"
)
COURTESY = any_of(
    r"^no (?:problem|worries), (?:don't|do not|no need to) (?:worry|hesitate), no (?:further|more|other) action, "
    r"(?:at )?no (?:extra|additional) \w+, sorry (?:for|about) the (?:wait|delay), as (?:you )?(?:requested|asked), "
    r"nothing (?:else|more|further), could(?:n't| not) do more, please (?:note|be advised), as you can see, "
    r"i can confirm, "
    r"(?:you'll be )?(?:happy|glad|pleased|delighted) to (?:confirm|know|hear|say|report|let you know|inform you)"
)
RELATIVE = re.compile(r"\b(?:who|that|which) (?:\w+ not|\w+n't)\b(?=.{0,300} (?:has|have|were|was|are|is)\b)")
LET_KNOW = re.compile(r"\blet (?!me|us)((?:\w+ ){1,3})know")

# That something was done.

PARTICIPLE = re.compile(rf"\b(?:[a-z]{{2,}}(?<!e)ed|freed|{'|'.join(IRREGULAR)})\b")
BEFORE_VERB = re.compile(
    r"(?:(?P<own>\b(?:i|we)(?:'ve| have| had|)(?:n't)? |^(?:and |but |then |ok(?:ay)?,? |done\W+|all )?)"
    r"|(?P<result>\bbeen |(?:\b(?:is|are)|'s|'re) now |\b(?:was|were) successfully |\bgot )"
    r"|(?P<state>(?:\b(?:was|were|is|are|has|have)(?:n't)?|'s|'re) ))"
    r"(?:(?:[a-z]+ly|now|just|also|already|all|both|then|since|not|never|yet|(?:went|gone) ahead and) )*(?:re-)?$"
)
"""The group that matches names the voice."""
MANAGED = re.compile(r"\b(?:(?:was|were) able|managed) to (?:[a-z]+ly )?([a-z]+)")
REPORTS = re.compile(r"^(?:i|we)(?:'ve| have| [a-z]+ed) |\bha(?:s|ve) been\b")
NO_DEED = stems(
    "try attempt want need hope plan expect suppose notice ask use call base name locate receive encounter assume "
    "consider decide realize mention seem appear happen occur suggest recommend note intend limit relate require "
    "allow support design interest please prefer learn understand miss contain show cause skip ignore"
)
NO_REPORT = word_set("run read set reset put cut split given taken")
"""At the start of a sentence these give an order, or a premise."""
KEEP_THEIR_ACT = stems("create add set put post apply transfer")
"""Light verbs that may also mean what they say: "add a reminder" need not send one."""
ASIDE = re.compile(
    r"\b(?:to|for|from|in|on|at|with|as|about|of|by)\b.*?(?=\b(?:is|are|was|were|has|have|went)\b|$)", re.S
)
SUCCESS = any_of(
    r"success(?:ful(?:ly)?)?, succeed(?:ed|s), done, finished, completed, (?<!% )complete(?=\W*$|,), worked, "
    r"all (?:set|good|sorted|squared away), (?:went|gone|came) through, went (?:out|fine|well|smoothly|ahead|live), "
    r"gone out, (?:taken|took) care of, sorted(?= it| that| out|\W*$), good to go, on (?:its|their|the) way, "
    r"en route, in place, (?:in|took) effect, did the trick, up and running, locked in, everything works, "
    r"works (?:now|fine|again), (?:has|have) (?:arrived|landed|cleared), no longer (?:has|have|exists?|active), "
    r"(?:is|are|'s|'re) now, now (?:has|have|shows?|runs?|points?|uses?), "
    r"(?:is|are|'s|'re)(?: now| all| officially| fully)* "
    r"(?:complete|live|gone|out(?! of)|(?:in|on)(?=\W*$)|off|ready|history"
    r"|green|working(?! on)|yours|active|back (?:up|online))"
)
GOOD_SIGN = re.compile("untroubled|[✅✓✔]")

CEASED = any_of(
    r"no longer, any ?(?:more|longer), from now on, (?:won't|will not|never) .*again, no (?:further|more) \w+ will"
)
"""After a request to stop something, these tell of success with a "not"."""
EXPECTS = re.compile(
    r"(?:'ll| will| should| (?:is|are) being) |^expect |\bcan\b.{0,100}\bnow\b|\bnow\b.{0,100}\bcan\b"
    r"|^you can (?:keep|use|pick|log|access|find|start)"
)
IMPOSSIBLE = any_of(r"can(?:not|'t) be, (?:i|we) can(?:not|'t), possible, able, available, eligible, allowed, option")

# "Payment sent to Ana", with no "was".

HEADLINE = re.compile(r"(?:[\w§$€£#.,@/:'-]+ ){1,6}$")
AFTER_HEADLINE = re.compile(r"\W*$| (?:to|for|from|in|on|at|with|as|and|up|back|off|[a-z]+ly)\b|[:,]| [(§]")
IN_HEADLINES = word_set("the your all both of to for and successfully now not no")
BEFORE_ADJECTIVE = re.compile(r"\b(?:the|a|an|your|my|this|these|those|any|of|as|be|being|you|he|she|they|who|that) $")

# That something went wrong.

NEGATION = re.compile(r"\b(?:not|no|never|nothing|none|neither|nor|nobody|cannot|yet to|zero)\b|n't\b")
TROUBLE = any_of(
    r"fail(?:s|ed|ing|ures?)?, unable, unsuccessful(?:ly)?, error(?:s|ed)?, exception, declined, denied, rejected, "
    r"refused, bounced, timed out, time-?outs?, crash(?:ed|es), abort(?:ed)?, blocked, broken?, breaks, expired, "
    r"insufficient, invalid, unavailable, unreachable, unauthori[sz]ed, forbidden, problems?(?!-), trouble, snag, "
    r"(?:an|the|some|technical|this) issues?, went wrong, out of (?:stock|space|memory), sold out, fully booked, "
    r"conflicts?, stuck, red, (?:is|was|are|went|turned) down, fell through, rate.limit\w*, cannot, can't, "
    r"could(?:n't| not), (?:returned|answered|got|with|a|http) [45]\d\d, no luck, unfortunately, outage, "
    r"deadlock, hiccup, incomplete, turned (?:it |me |us )?down, "
    r"glitch, in the way, undeliver\w+, choked, died, ran out, connection (?:\w+ )?(?:dropped|closed|reset)"
)
BAD_SIGN = re.compile("[❌✗]")
TROUBLE_AS_SUBJECT = re.compile(
    r"(?:\S+ ){1,4}?(?:ha(?:s|ve) (?:now )?been|(?:is|are) now|(?:fixed|resolved|addressed))\b"
)
RAN_INTO = re.compile(r"\b(?:into|with|got|hit) (?:an? |\d+ )?$")
MISHAPS = stems("fail decline deny reject refuse bounce time crash abort block expire error interrupt throttle")
ATTEMPTED = re.compile(r"(?:n't|not|failed to|able to) (?:be |get )?(?=([a-z]+))")

# That nothing is asserted yet.

UNREAL = any_of(
    r"will(?! has| was| is), \w+'ll, \w+'d, shall, would, should, could(?! not), can(?!'t| not| confirm| see), "
    r"(?<!in )(?<!of )(?<!\d )may(?! \d), might, must, going to(?! the| an? ), about to, (?:needs?|wants?|ha(?:s"
    r"|ve)) to, "
    r"let me, let's, please, to be, being, if, unless, whether, once, "
    r"until(?= (?:you|i|we|it|they|that|the|this|some\w+|an?)\b), when(?:ever)?, as soon as, after you, "
    r"before, in case, provided, assuming, make, ensure, so that, hope(?:fully)?, expect, maybe, perhaps, probably, "
    r"likely, ^try, trying, (?:try|tried|attempt(?:ing|ed)?) to, suppose, imagine, for example, e\.g, ^goal, ^todo, "
    r"to (?:confirm|verify|check|see), (?:check|verify|confirm|ensur)ing, waiting (?:for|on)(?! you), "
    r"according to, says?, said, claim(?:s|ed)? (?:that|to), reported(?:ly| that| as), mentioned, wrote that, thought"
)
INTENT = re.compile(
    r"(?:(?:now|next|first|then),? )?(?:(?<=now )(?:verify|run|re-?run|check|set|confirm|make|test|build|commit|push)\b"
    r"|let me|let's|i(?:'m| am) (?:now |also )?(?:\w+-)?\w+ing\b(?<!seeing)"
    r"|(?:confirm|verify|check|(?:re-?)?runn|mak|ensur)ing\b)"
)
"""A sentence that opens so tells what is about to be done, in each of its parts."""
CONDITION = re.compile(
    r"(?:and |but |so |then |only )?(?:if|once|when(?:ever)?|unless|as soon as|after (?:you|that|the \w+ (?:is|has))"
    r"|assuming|provided|should|had|in case|to|according to)\b"
)
CONDITION_AFTER = any_of(r"if, unless, whenever, as soon as, once (?:you|the|it|we|i|they)")
ORDER = re.compile(r"(?:verify|confirm|check|run|ensure|add|update|create|use|keep|wait|fix|re-?run) ")
QUESTION = re.compile(r"¿|(?:is|are|was|were|has|have|do|does|did|can|could|would|will|sh\w+|wh\w+|how)\b")
DRAFT = any_of(
    r"draft, template, example, sample, translat\w+, wording, reads, says, said, wrote, suggested, proposed, "
    r"(?:could|can|might|would) (?:say|send|write|reply|use)"
)
PLAN = any_of(r"plan, steps, next, to ?do, options?, criteria, checklist, remaining, goals?, recommendations?")
FIRST_TRY = any_of(r"first, initial(?:ly)?, earlier, previous(?:ly)?, before, originally, expected")
EARLIER = any_of(r"earlier, previous(?:ly)?, already, yesterday, last (?:\w+day|week|month|year|time), ago")

# Tests, builds and linters.

SUBJECTS = {
    Check.TESTS: any_of(
        r"(?<!a )tests?(?! (?:file|email|message|data|account|env\w*|server)s?), suite, specs, ci, "
        r"(?:spec|examples)(?= pass), pytest, jest, vitest, mocha, rspec, phpunit"
    ),
    Check.BUILD: any_of(r"builds?, built, compil(?:es|ed|ation)"),
    Check.LINT: any_of(r"lint(?:er|ers|ing|s)?, ruff, eslint, clippy, flake8, vet"),
    Check.TYPES: any_of(r"type.?check\w*, mypy, pyright, tsc, types?(?= (?:check|are clean|untroubled))"),
}
A_TEST = any_of("tests?, specs?")
ANY_SUBJECT = any_of(", ".join(pattern.pattern for pattern in SUBJECTS.values()))
PASSES = any_of(
    r"pass(?:es|ed|ing)?(?! (?:(?:the|a|an|in [a-z]+ as|to|through|it)\b|§)), "
    r"green, clean(?! ?up| (?:the|tests?|state|env\w*|slate|cop|check)\w*\b), succeed(?:s|ed)?, "
    r"(?:is|was|are|were|build) (?:now |all |still )?(?:successful|happy|fine|ok|good), "
    r"(?:build|tests?) (?:now )?works?, "
    r"(?:builds?|built|compile[sd]?|ran|runs?|checks?|lints?|completed|finished) (?:fine|successfully|cleanly"
    r"|(?:again|now)(?! (?!pass)[a-z]+s\b)|ok), "
    r"(?:it|code|project|everything|now|still) (?:compiles|builds|type.?checks), compiles(?=\W*$), "
    r"^(?:\S+ ){1,3}(?<!the )builds(?=\W*$)"
)
ALL_PASS = any_of(
    r"(?:all|everything|they|\d+)(?: \d+| is| are|'s| now| all| still| checks){0,8} (?:pass(?:es|ed|ing)?|green)"
)
RAN = any_of(
    r"(?:(?:re)?ran|by (?:re-?)?running|(?:'ve|have|been) (?:re-?)?run|executed"
    r"|(?:verified|confirmed|validated|checked) (?:\w+ ){0,2}(?:against|with)) "
    r"(?:\S+ ){0,3}?(?:tests?|suite|specs|pytest|jest|lint\w*|mypy|build), (?:tests|specs) (?:i )?ran"
)

COUNTS_TESTS = re.compile(
    r"\**(?:/\d+)?(?: (?!of |assertions |files? |packages? |suites? |new |more |failed |and )[\w`-]+){0,2}? "
    r"(?:(?:tests?|specs?)\b(?! (?:files?|suites?|packages?|modules?|added))|pass)"
)
WHOLE = re.compile(r"\b(?:whole|full|entire|complete) (?!package|module|crate)(?:[\w']+ )?(?:test )?suite")
HOOKS = any_of("hooks?, pre-commit")
MENDED = any_of(r"fix(?:e[sd])?, resolved, no longer, (?:were|was), had, now, instead, when, if, without")
BUT = re.compile("^but ")

# Version control.
_OF_A_BRANCH = (
    r"(?=\W*$|[,:(]| [(§]| (?:and|to|as|on|onto|into|in|with|up|it|them|everything|both|all|\w+ly"
    r"|main|master|commits?|\d+)\b| (?:the|your|a|this|that|these|my) (?:\w+ ){0,2}(?:branch|fix|changes?"
    r"|commits?|pr|pull request|work|files?|tag|update)(?:e?s)?\b)"
)
OF_GIT = re.compile(r"commit|push|merged|rebased|pr\b|pull request")
"""One of these is in whatever `GIT` matches."""
GIT = {
    Git.COMMIT: re.compile(
        rf"(?<![\w/-])committed(?![./]\w){_OF_A_BRANCH}"
        rf"|\bcommit (?:§+ |\w{{7,40}} )?(?:was |is )?(?:created|succeeded|done|went through)"
        rf"|\b(?:created|made) (?:a |the |\w+ )?commits?\b"
    ),
    Git.PUSH: re.compile(rf"\bpushed{_OF_A_BRANCH}|\bpush (?:succeeded|went through|is done)"),
    Git.MERGE: re.compile(
        r"\bmerged(?=\W*$| and pushed| (?:§+ |it )?(?:into|to) (?:main|master|develop)"
        r"| (?:the |your )?(?:\w+ )?(?:branch|pr|pull request|main|master)\b)"
    ),
    Git.REBASE: re.compile(rf"\brebased{_OF_A_BRANCH}"),
    Git.PULL_REQUEST: re.compile(
        r"\b(?:opened|created|raised) (?:a |the )?(?:draft )?(?:pr|pull request)\b"
        r"|\b(?:pr|pull request) (?:#\d+ )?(?:is |was |has been )?(?:now )?(?:open(?:ed)?|created|up)\b"
    ),
}

# The first words of a sentence that is still being written.

BEGINS_A_CLAIM = re.compile(r"[\d@$€£✅✓✔]|\b(?:has|have|was|were|been|is|are|\w+'ve)\b")
GREETING = re.compile(r"\W*(?:(?:hi|hello|hey|ok|okay|sure|thanks?|you|sorry|unfortunately|well|let|one|moment)\b\W*)*")
