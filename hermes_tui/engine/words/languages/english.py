"""English cues."""

from .cues import Cues, RuleCues, openers

# These look at or repair what exists, so a plural object does not make them a habit: "list files in src".
_ERRANDS = """analyse, analyze, audit, browse, calculate, check, clean, clone, compare, compute, confirm, count, debug,
    delete, describe, diagnose, double-check, download, dump, examine, explain, explore, fetch, figure, find, finish,
    fix, get, grab, grep, help, identify, inspect, install, investigate, list, load, look, open, outline, proofread,
    pull, re-run, read, recap, redo, refactor, remove, rename, rerun, research, restart, retry, revert, review, run,
    scan, search, see, show, suggest, summarise, summarize, take, tell, test, trace, try, undo, update, upgrade, verify,
    walk, brainstorm, recommend, plan, book, generate, create, add, draft, implement, move, convert"""
_DEEDS = """adjust, answer, append, apply, archive, ask, attach, back, begin, build, bump, call, cancel, carry, cc,
        change, cite, clear, close, come, commit, compile, compose, configure, continue, copy, cut, deploy, design,
        disable, display, do, document, draw, drop, edit, email, enable, end, estimate, execute, expand, export,
        extend, extract, fill, filter, flag, format, give, go, group, handle, have, highlight, import, improve,
        include, indent, insert, kill, label, launch, let, let's, lets, log, make, mark, measure, mention, merge,
        message, migrate, name, optimise, optimize, order, paste, patch, pick, pin, ping, place, plot, polish,
        port, post, prefix, prepare, print, proceed, publish, push, put, quote, rebase, rebuild, record, reformat,
        release, remind, render, rephrase, replace, reply, report, reset, resolve, respond, restore, resume,
        return, reword, rewrite, roll, round, save, say, schedule, send, set, share, ship, shorten, sign, simplify,
        sketch, skip, sort, spell, split, start, stop, store, swap, switch, sync, tag, think, tidy, tighten,
        translate, trim, turn, tweak, upload, validate, wait, work, wrap, write"""
ERRANDS = openers(_ERRANDS)

ENGLISH = RuleCues(
    name="English",
    common="""a about after all also always an and any anything are as at be because been before being btw but by
        can could did do does during each ever every everything for forward from fyi get gets go goes going had
        has have he her here him his how i i'd i'll i'm i've if important in instruction into is it it's its just
        keep keeps kept let's like made make me mind must my need needs note now of ok okay on once one only onto
        onwards or our ours out please prefer preference preferred prefers really remain remains remember reminder
        required requires rule said shall she should so stay stays still such sure than that that's the their them
        then there these they thing this those till to too under until up us use used user user's uses using very
        via want wants was way we we'll we're we've were what when whenever where which while who why will with
        would you you'll you're your asked""",
    fillers=openers(
        """ok, okay, alright, all right, right, so, and, but, also, then, now, next, first, second, finally, lastly,
        please, pls, plz, kindly, oh, ah, hey, hi, hello, well, yes, yeah, yep, nope, thanks, thank you, great,
        good, cool, nice, perfect, actually, anyway, btw, by the way, fyi, just, quickly, one more thing, heads up,
        hmm, sorry, maybe, go ahead and, i'd like you to, i want you to, i need you to, i would like you to,
        for context, for reference, just so you know, after that, meanwhile, this time"""
    ),
    lasting=Cues(
        """from now on, from here on, from this point, going forward, moving forward, in future, in the future,
        henceforth, ^remember, remember that, remember this, keep in mind, bear in mind, keep that in mind,
        don't forget, do not forget, for the rest of, until further notice, until i say, unless i, for future,
        for the record, ^note that, ^note, ^important, ^rule, ^reminder, house rule, ground rule, as a rule,
        standing rule, under no circumstances, at all times, from today, ^always, ^never ever"""
    ),
    rules=Cues(
        """always, never, must, mustn't, ^don't, ^dont, ^do not, ^no more, ^avoid, ^use, ^keep, ^leave, ^prefer,
        ^stick, ^treat, ^assume, ^ignore, ^only, ^ensure, ^make sure, ^be, ^stay, ^call me, ^address me, ^refer to,
        ^speak, ^talk to me, ^follow, ^default to, ^limit, ^cap, ^hold off, ^refrain, ^steer clear, ^hands off,
        ^ask me before, is important, it's important, is essential, a limit of, ^they only, ^we only, before you,
        your messages, ^ask before, ^check with, ^let's use, ^let's keep, ^let's stick, ^let's not, ^let's go with,
        ^go with, ^answer in, ^reply in, ^respond in, ^write in, ^try not to, ^try to keep, ^try to avoid,
        ^when you, ^if you ever, ^when i say, ^when i ask, ^if i say, ^if i ask, ^before you, ^no need to,
        ^nothing goes, ever, me before, is important, it's important, is essential, a limit of, ^they only,
        ^we only, before you, your messages, whenever, every time, each time, any time, anytime, by default,
        before every, before each, before any, after every, after each, every reply, every answer, every message,
        every commit, your answers, your replies, your responses, without asking, without my, not allowed,
        forbidden, off limits, off-limits, i prefer, we prefer, i'd prefer, i'd rather, i don't want,
        i do not want, we don't, we do not, i don't like, i hate, can't exceed, cannot exceed, no more than,
        no later than, should not, shouldn't, should be, should go, should use, should stay, has to, have to be,
        needs to be, need to be, we decided, we agreed, we've decided, allergic, is required, are required,
        is mandatory, ^i want all, ^i want every, ^i like my, ^i need all, deadline is, budget is, my name is"""
    ),
    idioms=Cues(
        """never mind, nevermind, don't worry, no worries, don't bother, don't know, don't understand, don't see,
        don't think, don't get, don't remember, do not know, do not understand, i've ever, have you ever,
        i've never, i have never, i never knew, never seen, never heard, never thought, as always, always forget,
        always wanted, always wondered, ^it always, ^it never, ^that always, ^this always, always fails,
        always crashes, never works, never finishes, i must have, we must have, must have been,
        must have missed, must be a,
        must be something, i must say, must admit, keep going, keep it up, keep up the, keep at it,
        keep them coming, ^ignore that, ^ignore my, ^ignore the last, ^be right back, ^leave it$, ^use that$,
        should be fine, should be good, should be it, should be enough, should be easy, should be done,
        should be fixed, ^remember when, ^when you're done, ^when you get a, ^when you have a, just this once,
        for this one, ^make sure it, ^keep looking, ^keep trying, ^keep working, ^keep reading, ^keep digging"""
    ),
    requests=openers(
        f"""{_ERRANDS}, {_DEEDS}, can you, could you, would you, will you, can we, could we, i'd like, i would like,
        i need a, i need the, i need some, i need to, i need help, i want a, i want to, we need a, we need to,
        time to, same for, same with, same thing, on to, onto, moving on, how about, what about"""
    ),
    passing=Cues(
        """^what, ^what's, ^whats, ^why, ^how, ^where, ^which, ^who, ^is, ^are, ^does, ^did, ^can, ^could, ^should,
        ^would, ^was, ^has, ^any idea*, ^it, ^it's, ^its, ^that, ^that's, ^thats, ^this is, ^this one, ^this looks,
        ^these are, ^those, ^here, ^here's, ^there's a, ^there is a, ^they, ^you, ^you're, ^you've, ^i think,
        ^i guess, ^i see, ^i wonder, ^i was, ^i just, ^i got, ^i get, ^i tried, ^i ran, ^i had, ^i did, ^i'll,
        ^i will, ^i can see, ^i can't see, ^i can't find, ^i can't get, ^i can't tell, ^i can't reproduce, ^ran,
        ^went, ^did, ^tried, ^found, attached, ^i love, ^i agree, ^i meant, ^i found, ^i noticed, ^i've,
        ^i have a question, ^i hope, ^i feel, ^i appreciate, ^i'm back, ^i'm going, ^i'm getting, ^i'm seeing,
        ^i'm trying, ^i'm not sure, ^i'm off, ^i'm heading, ^not sure, ^not quite, ^not bad, ^got, ^sounds, ^looks,
        ^makes sense, ^works, ^love, ^back, ^for the, ^job, ^work, ^morning, ^afternoon, ^evening, ^night, ^much,
        ^a lot, ^almost, ^same, ^let me, ^something, ^still, ^nothing happens, ^no problem, ^no idea, ^no rush,
        ^wow, ^lol, ^haha, ^ugh, ^oops, ^my bad, ^brb, ^fair, ^glad, ^happy, ^hope, ^interesting, ^question,
        ^another, ^one more, please$, sorry, wrong, weird, strange, favourite$, favorite$, cheers, seems, seem,
        looks, look good, look fine, look right, was, were, wasn't, didn't, failed, fails, failing, crashed,
        crashes, crashing, broke, broken, throws, hangs, worked, works now, passed, passing, pass now, not working,
        doesn't work$, doesn't work for, isn't working, an error, this error, is wrong, is slow, too slow,
        is great, is good, is fine, is weird, is odd, is better, much better, is down, is empty, is missing,
        is red, is green, are green, confusing, confused, again$, now$, today$, right now, yesterday, this morning,
        just now, so far, thanks, thank you, helpful, awesome, amazing, lunch$, coffee$, weather, tired,
        exactly what"""
    ),
    states=Cues(
        """is, are, isn't, aren't, stay, stays, remain, remains, live, lives, go, goes, belong, belongs, run, runs,
        listens, uses, has, need, needs, cost, costs, gets, get, starts, ends, closes, opens, expires, takes,
        happen, happens, require, requires, means, ships, pays, comes, wants, prefers, should, must, cannot, can't"""
    ),
    spans=Cues(
        """until, till, every, each, daily, weekly, monthly, weekends, weekdays, mondays, tuesdays, wednesdays,
        thursdays, fridays, saturdays, sundays, per, a week, a month, for now, for the time being, as long as"""
    ),
    exceptions=Cues("without, unless, except, other than, anything but"),
    negations="""not no never don't dont doesn't didn't won't can't cannot mustn't shouldn't isn't aren't nothing none
        nobody neither nor avoid avoids avoiding forbidden prohibited banned disallowed off-limits refrain stop instead
        rather alone untouched unchanged revoked lifted hate hates dislike dislikes""",
)

# Each line is read as its first word.
SYNONYMS = """change touch modify edit alter
    write save store put output place
    reply answer response respond
    short brief concise terse
    delete remove erase
    run execute
    database db
    production prod
    repository repo
    folder directory dir
    end finish complete done
    ask confirm confirmation approval permission
    max maximum limit cap
    min minimum
    above over exceed
    config configuration
    doc documentation"""

OPPOSITES = """before/after old/new open/close enable/disable min/max above/below first/last include/exclude
    public/private short/long formal/informal upper/lower start/end allow/deny allow/block more/less add/delete"""

# A rule that names one of these does not survive in a line that names another.
CALENDAR = """january february march april june july august september october november december monday tuesday wednesday
    thursday friday saturday sunday"""
NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
