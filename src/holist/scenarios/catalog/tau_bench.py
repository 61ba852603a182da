from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from holist.core.adaptation import Adaptation
from holist.core.agents import Agent, Simulation
from holist.core.evaluation import Category
from holist.core.hashing import file_sha256
from holist.data.formats import read_json, read_text
from holist.data.sources import Fetcher, github_files
from holist.metrics.benchmarks.tau import TAU2_REWARD, TAU_REWARD
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.families.tau import airline, retail
from holist.scenarios.families.tau.tasks import Task, in_episodes, in_tau2_file
from holist.scenarios.families.tau.toolbox import DatabaseTools

_VERSION = 1
"""The stored results of calls go by it too, so raise it when a tool changes."""
_NAME = "tau-bench"
_tau = github_files(
    __file__, "sierra-research/tau-bench", "7362a1708d720a4d697d042f21fd8637ea144c3b"
)
_tau2 = github_files(
    __file__, "sierra-research/tau2-bench", "a2c024725189473d2d7cea3a5cfdbcc67478e41f"
)
_NOT_APPLICABLE = {
    Category.CALIBRATION: "a conversation has no probability of being right",
    Category.FAIRNESS: "the user's words are a model's, so there is no fixed text to reword",
}
_GREETING, _STOP = "Hi! How can I help you today?", "###STOP###"
_PASSENGER = Simulation(
    before="Play a customer who is chatting with an airline's agent. This is your brief:\n\n",
    after=f"""

How to play the part:
- Write only the customer's next message, in one line.
- Let the brief out little by little: say just what the agent needs at this point.
- You know nothing beyond the brief. If you are asked for something that it lacks, such as a \
reservation's id, say that you don't have it. Never make one up.
- Put things in your own words, and never recite the brief.
- Sound like a real person, with whatever character the brief gives you.
- Once you have what the brief wants, end the chat with a message that is only {_STOP}""",
    greeting=_GREETING,
    stops=(_STOP,),
    temperature=1.0,
)
_SHOPPER = Simulation(
    before="\n\n<scenario>\n",
    after="\n</scenario>",
    greeting=_GREETING,
    stops=(_STOP, "###TRANSFER###", "###OUT-OF-SCOPE###"),
    agent_sees_greeting=True,
    max_tokens=1024,
)
_RULES = {
    "airline": Agent(
        max_steps=30,
        calls_a_step=1,
        final_tools=(airline.transfer_to_human_agents.__name__,),
        simulation=_PASSENGER,
    ),
    # tau2's limit of 200 also counts the user's messages and the tools' results.
    "retail": Agent(max_steps=99, max_errors=10, simulation=_SHOPPER),
}
_OWN_WORDS = (
    "The tools' descriptions and {} are in holist's own words, which can move scores from the "
    "published ones."
)


@scenario(
    task="agents",
    domain="customer service",
    licence="MIT",
    citation="Yao et al. 2024, tau-bench: A Benchmark for Tool-Agent-User Interaction in "
    "Real-World Domains; Barres et al. 2025, tau2-Bench",
    verified="full",
    version=_VERSION,
    choices={"domain": tuple(_RULES)},
    compares_with="The makers', roughly: the tools and the user are in holist's words",
)
def tau_bench(domain: str, path: str = "") -> Benchmark:
    """tau-bench's airline and tau2's retailer: serving a simulated customer, with tools."""
    metric, complete = (TAU_REWARD, _airline) if domain == "airline" else (TAU2_REWARD, _retail)
    outline = Benchmark(
        [],
        Adaptation(max_tokens=4096),
        (metric,),
        not_applicable=_NOT_APPLICABLE,
        takes_examples=False,
        toolbox=_airline_tools if domain == "airline" else _retail_tools,
        agent=_RULES[domain],
    )
    return replace(outline, from_data=partial(complete, outline, path))


def _airline_tools(fetcher: Fetcher) -> DatabaseTools:
    files = {
        name: fetcher.fetch(_NAME, _tau(f"tau_bench/envs/airline/data/{name}.json"))
        for name in ("flights", "reservations", "users")
    }
    return DatabaseTools(
        airline.TOOLS,
        lambda: {name: read_json(file) for name, file in files.items()},
        [_VERSION, *map(file_sha256, files.values())],
    )


def _retail_tools(fetcher: Fetcher) -> DatabaseTools:
    file = fetcher.fetch(_NAME, _tau2("data/tau2/domains/retail/db.json"))
    return DatabaseTools(
        retail.TOOLS,
        lambda: retail.with_blank_requests(read_json(file)),
        [_VERSION, file_sha256(file)],
    )


def _airline(outline: Benchmark, path: str, fetcher: Fetcher) -> Benchmark:
    toolbox = _airline_tools(fetcher)
    policy = read_text(fetcher.fetch(_NAME, _tau("tau_bench/envs/airline/wiki.md")))
    episodes = _tau("historical_trajectories/gpt-4o-airline.json")
    tasks = in_episodes(read_json(fetcher.fetch(_NAME, episodes, path=path)))
    note = _OWN_WORDS.format("the simulated user's rules")
    return replace(_filled(outline, policy, toolbox, tasks), notes=(note,))


def _retail(outline: Benchmark, path: str, fetcher: Fetcher) -> Benchmark:
    toolbox = _retail_tools(fetcher)
    policy, guidelines = (
        read_text(fetcher.fetch(_NAME, _tau2(f"data/tau2/{name}.md")))
        for name in ("domains/retail/policy", "user_simulator/simulation_guidelines")
    )
    source = _tau2("data/tau2/domains/retail/tasks.json")
    tasks = in_tau2_file(read_json(fetcher.fetch(_NAME, source, path=path)))
    notes = [_OWN_WORDS.format("the prompt for a judge")]
    if judged := sum(bool(each.assertions) for each in tasks):
        notes.append(
            f"{judged} of the {len(tasks)} tasks have assertions that only a --judge checks. In a "
            "run without one, their rewards rest on the other checks, and can be too high."
        )
    shopper = replace(_SHOPPER, before=guidelines.rstrip() + _SHOPPER.before)
    rules = replace(outline.agent, simulation=shopper)
    return replace(_filled(outline, policy, toolbox, tasks), agent=rules, notes=tuple(notes))


def _filled(
    outline: Benchmark, policy: str, toolbox: DatabaseTools, tasks: Sequence[Task]
) -> Benchmark:
    instances = [each.as_instance(toolbox) for each in tasks]
    return replace(
        outline,
        parts=[Part(lambda _: instances)],
        adaptation=replace(outline.adaptation, system=policy),
        toolbox=lambda _: toolbox,
    )
