"""The mirror's recorded tau-bench and tau2 episodes, played again through `holist.run`."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass

import holist
from holist.scenarios.families.tau.tasks import in_episodes, in_tau2_file
from support.shared import MIRROR

_RECORDS = {
    "airline": "tau-bench/*/historical_trajectories/gpt-4o-airline.json",
    "retail": "tau2-bench/*/web/**/toolorchestra_retail_gpt-5_1trial.json",
}


@dataclass
class Recorded:
    instruction: str
    reward: float
    messages: list
    """From the customer's first."""

    def by(self, role):
        return [each for each in self.messages if each["role"] == role]


def records_of(domain):
    return next((MIRROR / "raw.githubusercontent.com/sierra-research").glob(_RECORDS[domain]))


def recorded(domain):
    content = json.loads(records_of(domain).read_bytes())
    if domain == "airline":
        told = {task.id: task.instruction for task in in_episodes(content)}
        return [Recorded(told[str(e["task_id"])], e["reward"], e["traj"][1:]) for e in content]
    # These episodes' task ids are only their places in the file. Their checks tell the task.
    tasks = zip(content["tasks"], in_tau2_file(content), strict=True)
    told = {_asked_for(raw["evaluation_criteria"]): task.instruction for raw, task in tasks}
    return [
        Recorded(told[_checked(e["reward_info"])], e["reward_info"]["reward"], e["messages"][1:])
        for e in content["simulations"]
    ]


def _asked_for(criteria):
    return json.dumps([criteria["actions"], criteria["communicate_info"] or []], sort_keys=True)


def _checked(info):
    actions = [each["action"] for each in info["action_checks"] or ()]
    outputs = [each["info"] for each in info["communicate_checks"] or ()]
    return _asked_for({"actions": actions, "communicate_info": outputs})


def _number_in(messages):
    return int(re.match(r"\(episode (\d+)\)", messages[0]["content"])[1])


def _said_by(role, messages):
    return [each for each in messages if each["role"] == role]


def replay(domain, out):
    """The result, and each exported row with the episode that it repeats.

    The customer's first message starts with the episode's number, which tells trials apart.
    """
    episodes, unplayed = recorded(domain), defaultdict(list)
    for number, each in enumerate(episodes):
        unplayed[each.instruction].append(number)

    @holist.model
    def customer(messages):
        if own := _said_by("assistant", messages):
            return episodes[_number_in(own)].by("user")[len(own)]["content"]
        brief = max((each for each in unplayed if each in messages[0]["content"]), key=len)
        number = unplayed[brief].pop()
        return f"(episode {number}) {episodes[number].messages[0]['content']}"

    @holist.model
    def agent(messages, tools):
        heard = _said_by("user", messages)
        own = _said_by("assistant", messages[messages.index(heard[0]) :])
        reply = episodes[_number_in(heard)].by("assistant")[len(own)]
        return holist.Output(reply["content"] or "", calls=reply.get("tool_calls"))

    entry = f"tau_bench:domain={domain}"
    entry += f",path={records_of(domain)}" if domain == "retail" else ""
    options = {"metrics": "accuracy", "mirror": MIRROR, "out": out, "progress": False}
    samples = len(episodes) // len(unplayed)
    (result,) = holist.run(entry, [agent], user=customer, samples=samples, **options)
    rows = holist.export(out)
    return result, [(row, episodes[_number_in(_said_by("user", row["steps"]))]) for row in rows]


def tool_results(pairs):
    """Ours and the recorded one, for every call."""
    return [
        (ours["content"], theirs["content"])
        for row, episode in pairs
        for ours, theirs in zip(_said_by("tool", row["steps"]), episode.by("tool"), strict=True)
    ]
