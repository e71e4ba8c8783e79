"""Verdict and blame on random rewrites, against ONNX's reference evaluator.

TRIALS=2000 scripts/test -k results_properties -s -n0 runs it for longer, and prints the counts.
"""

import json
import os
import random
from collections import Counter
from dataclasses import dataclass

import numpy as np
from conditions import Decoder
from diffs import leaves, write_model
from judging import declared
from onnx.reference import ReferenceEvaluator
from rewrites import WIDTH, Network, block_of, without_weights

TRIALS = int(os.environ.get("TRIALS", "80"))
AT_ONCE = 100
INPUTS = (((2, 6), True), ((4, 3), False), ((1, 9), False), ((3, 2), True))


def distance(base, head, seed):
    """The largest difference between their outputs, as a share of base's largest."""
    rng, largest = np.random.default_rng(seed), 0
    for shape, flag in INPUTS:
        feeds = {"input": np.float32(rng.standard_normal((*shape, WIDTH))), "FLAG": np.array(flag)}
        was, now = (ReferenceEvaluator(model).run(None, feeds)[0] for model in (base, head))
        largest = max(largest, np.abs(now - was).max() / (np.abs(was).max() + 1e-9))
    return largest


@dataclass
class Trial:
    culprit: int | None  # the block with the harmful edit
    distance: float

    @classmethod
    def write(cls, seed, folder):
        rng = random.Random(seed)
        network = Network.generate(rng)
        texts = [rng.choice([kind.plain, *kind.harmless]) for kind in network.kinds]
        culprit = rng.randrange(len(texts)) if seed % 2 else None
        if culprit is not None:
            texts[culprit] = rng.choice(network.kinds[culprit].harmful)
        base = network.model([kind.plain for kind in network.kinds], seed)
        head = network.model(texts, seed)
        trial = cls(culprit, distance(base, head, seed))
        prepare = rng.choice([without_weights, lambda model: model])
        for side, model in (("base", base), ("head", head)):
            write_model(folder / side / f"{seed}.onnx", prepare(model))
        return trial

    def faults(self, sub_model):
        verdict = sub_model["results"]["verdict"]
        if verdict in ("same", "close") and self.distance > 1e-4:
            yield "false same"
        # An edit that these inputs do not reach is still harmful.
        if verdict in ("different", "broken") and self.culprit is None:
            yield "false different"
        if verdict == "unknown":
            yield "unknown"
        if verdict == "different" and self.culprit is not None:
            blamed = [blocks_of(finding, sub_model) for finding in harmful_findings(sub_model)]
            # Weights that traded places make no record.
            first = block_of(sub_model["results"].get("node", "-").split()[-1])
            if not any(self.culprit in blocks for blocks in blamed or [{first}]):
                yield "culprit missed"
            # The block after an edit may be rewired by it.
            if any(not blocks & {self.culprit, self.culprit + 1} for blocks in blamed):
                yield "others blamed"


def harmful_findings(sub_model):
    return [finding for finding in sub_model["findings"] if finding["effect"] == "different"]


def blocks_of(finding, sub_model):
    records = leaves([sub_model["changes"][position] for position in finding["records"]])
    nodes = [record[side] for _, record in records for side in ("base", "head") if record[side]]
    return {block_of(node["name"]) for node in nodes}


def test_verdict_and_blame_agree_with_the_reference_evaluator(archdiff, tmp_path):
    faults, verdicts = {}, Counter()
    for first in range(0, TRIALS, AT_ONCE):
        folder = tmp_path / str(first)
        folder.mkdir()
        seeds = range(first, min(first + AT_ONCE, TRIALS))
        trials = {seed: Trial.write(seed, folder) for seed in seeds}
        assert all(trial.distance < 1e-4 for trial in trials.values() if trial.culprit is None)
        done = archdiff("diff", folder / "base", folder / "head", "--format", "json")
        for model in json.loads(done.stdout)["models"]:
            (sub_model,) = model["sub_models"]
            verdicts[sub_model["results"]["verdict"]] += 1
            for fault in trials[int(model["name"])].faults(sub_model):
                faults.setdefault(fault, []).append(int(model["name"]))
    print(f"{dict(verdicts)}; seeds with faults: {faults}")

    assert verdicts.total() == TRIALS
    assert not faults.keys() & {"false same", "false different"}, faults
    # Where like blocks follow each other, the matcher may pair a node with one of the next block.
    assert all(len(seeds) <= TRIALS / 40 for seeds in faults.values()), faults


def write_conditional(seed, folder):
    """An odd seed plants a fault, which changes the output at some position that is no padding."""
    rng = random.Random(seed)
    decoder = Decoder.generate(rng)
    texts = [rng.choice([kind.plain, *kind.harmless]) for kind in decoder.kinds]
    if seed % 2:
        culprit = rng.randrange(len(texts))
        texts[culprit] = rng.choice(decoder.kinds[culprit].harmful)
    for side, own in (("base", [kind.plain for kind in decoder.kinds]), ("head", texts)):
        model = decoder.model(own, seed)
        if seed % 3 == 0:
            model = declared(model)
        write_model(folder / side / f"{seed}.onnx", model)


def test_a_fault_behind_a_limit_an_id_or_a_padding_is_never_the_same(archdiff, tmp_path):
    verdicts = {}
    for first in range(0, TRIALS, AT_ONCE):
        folder = tmp_path / str(first)
        folder.mkdir()
        for seed in range(first, min(first + AT_ONCE, TRIALS)):
            write_conditional(seed, folder)
        done = archdiff("diff", folder / "base", folder / "head", "--format", "json")
        for model in json.loads(done.stdout)["models"]:
            verdicts[int(model["name"])] = model["sub_models"][0]["results"]["verdict"]
    wrong = {
        seed: verdict
        for seed, verdict in verdicts.items()
        if verdict != ("different" if seed % 2 else "same")
    }
    print(f"{dict(Counter(verdicts.values()))}; seeds with another verdict: {wrong}")

    assert len(verdicts) == TRIALS
    assert set(wrong.values()) <= {"unknown"}, wrong
    assert len(wrong) <= TRIALS / 40, wrong
