"""A model of how true labels become given ones, and its inverse.

Each true label is kept, moves to another label or is dropped, and a record whose labels break a rule may also
have gained spurious ones. Inferring the truth is then a matching between a record's given labels and its
possible true ones, which belief propagation solves closely.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ml.arrays import NOT_ASSESSED, PRESENT

SWEEPS = 4
MEMORY = 0.99
"""The share of its counts that the channel keeps from one batch to the next."""
NEVER = 1e-7
LEAST_RATE = 0.08
"""A lower rate of lost labels cannot be told from the network's own mistakes, and counts as none."""
EXPLAINING_RATE = 0.15
"""From this rate on, moves explain the contradictions, and no label is taken to be spurious."""
BENEFIT_OF_THE_DOUBT = 0.05
"""Odds added to a given label where labels move. Without it, a label not yet learned is explained away."""


class Belief(NamedTuple):
    truth: Tensor
    """`[batch, labels]`: the probability that each label is true."""
    moves: Tensor
    """`[labels, labels]`: the expected number of moves from each to each. The diagonal counts drops."""
    spurious: Tensor
    """`[batch, labels]`: the probability that each given label came from no true one."""


class Channel(nn.Module):
    exclusions: Tensor
    rate: Tensor
    """The share of true labels that move or are dropped."""
    moves: Tensor
    gains: Tensor
    """`[2, labels]`: spurious labels in contradictory records, and the chances that they had."""
    shift: Tensor
    """`[labels]`: what being contradictory adds to each label's logit."""

    def __init__(self, exclusions: Tensor) -> None:
        super().__init__()
        labels = len(exclusions)
        self.register_buffer("exclusions", exclusions.float(), persistent=False)
        self.register_buffer("rate", torch.zeros(()))
        self.register_buffer("moves", torch.zeros(labels, labels))
        self.register_buffer("gains", torch.zeros(2, labels))
        self.register_buffer("shift", torch.zeros(labels))

    def transitions(self) -> tuple[Tensor, Tensor]:
        """`[true, given]` probabilities, and each label's probability of being dropped.

        A label's own counts are trusted as far as lost labels in general have a favourite destination.
        """
        counts = self.moves + 0.5
        trust = self.moves.amax(1).sum() / (self.moves.sum() + 1)
        lost = self.rate * (trust * counts / counts.sum(1, keepdim=True) + (1 - trust) / len(counts))
        return lost.diagonal_scatter((1 - self.rate).expand(len(lost))), lost.diagonal()

    def gain_rates(self) -> Tensor:
        return (self.gains[0] + 0.05) / (self.gains[1] + 1)

    def infer(
        self, logits: Tensor, states: Tensor, contradictory: Tensor, slots: int | None = None
    ) -> Belief:
        """`slots` is at least the most labels of any record. Counting them here means waiting for a GPU."""
        present, gaining = states == PRESENT, contradictory[:, None] & (self.rate < EXPLAINING_RATE)
        prior = (logits + gaining * self.shift).clamp(-12, 12).exp() * (states != NOT_ASSESSED)
        prior += BENEFIT_OF_THE_DOUBT * present * (self.rate > 0)
        # [batch, slots]: each record's given labels, padded with absent ones.
        real, given = present.float().topk(slots or most_labels(states))
        transitions, dropped = self.transitions()
        links = transitions.T[given] * real[:, :, None]
        spurious = torch.where(gaining, self.gain_rates()[given], NEVER)[:, :, None]
        # Only given labels crowd each other out. Rival sources of one label would be counted twice.
        clashes = self.exclusions[given[:, :, None], given[:, None]] * real[:, :, None] * real[:, None]

        odds, needs, crowding = prior, torch.ones_like(links), torch.zeros_like(clashes)
        for _ in range(SWEEPS):
            offers = odds[:, None] * links / (1 + odds[:, None] * (dropped + _others(links * needs, 1)))
            needs = 1 / (spurious + _others(offers, 2))
            support = dropped + (links * needs).sum(1)
            strength = (prior * support).gather(1, given)[:, :, None]
            crowding = clashes * torch.log1p(strength * (-_others(crowding.mT, 2)).exp())
            odds = prior * torch.zeros_like(prior).scatter(1, given, -crowding.sum(1)).exp()

        share = odds / (1 + odds * support)
        matched = share[:, None] * links * needs
        targets = torch.zeros_like(matched).scatter(2, given[:, :, None], 1)
        with torch.autocast(logits.device.type, enabled=False):
            moves = matched.flatten(0, 1).T @ targets.flatten(0, 1)
        unmatched = torch.zeros_like(prior).scatter(1, given, real * (1 - matched.sum(2)).clamp(min=0))
        return Belief(share * support, moves.diagonal_scatter((share * dropped).sum(0)), unmatched)

    def learn(self, belief: Belief, logits: Tensor, states: Tensor, contradictory: Tensor) -> None:
        """One step of online expectation-maximisation."""
        self.moves.mul_(MEMORY).add_(belief.moves)
        counted = contradictory[:, None] & (states != NOT_ASSESSED)
        # Gains are counted where a label is least likely, so that hard true cases are not taken for them.
        unlikely = counted & (logits <= logits.where(counted, torch.nan).nanmedian(0).values)
        gains = torch.stack([belief.spurious, belief.spurious + (states != PRESENT)]) * unlikely
        self.gains.mul_(1 - (1 - MEMORY) * contradictory.any()).add_(gains.sum(1))
        expected = (logits + self.shift).sigmoid() * counted
        newton_step = (belief.truth * counted - expected).sum(0) / (1 + (expected * (1 - expected)).sum(0))
        self.shift += 0.05 * newton_step.clamp(-2, 2)


def most_labels(states: Tensor) -> int:
    return max(1, int((states == PRESENT).sum(1).max()))


def lost_share(logits: Tensor, states: Tensor) -> float:
    """How often a label is not given where the network is surest of it, in records that it never saw.

    It takes the run of top predictions, of one label or of all, whose precision is most surely high.
    """
    surest = (0.0, 1.0)
    for scores, column in [(logits.flatten(), states.flatten()), *zip(logits.T, states.T, strict=True)]:
        ranked = column[scores.argsort(descending=True)]
        hits = (ranked[ranked != NOT_ASSESSED] == PRESENT).cumsum(0)[49:]
        if len(hits):
            counts = torch.arange(len(hits), device=hits.device) + 50
            bound, best = (hits / counts - 2.5 / counts.sqrt()).max(0)
            surest = max(surest, (float(bound), float(hits[best] / counts[best])))
    return 1 - surest[1] if 1 - surest[1] >= LEAST_RATE else 0.0


def _others(values: Tensor, dim: int) -> Tensor:
    """For each entry, the sum of the rest along `dim`. Taking it from the total would lose a small sum."""
    edge, length = torch.zeros_like(values.narrow(dim, 0, 1)), values.shape[dim]
    before = torch.cat([edge, values], dim).cumsum(dim).narrow(dim, 0, length)
    after = torch.cat([edge, values.flip(dim)], dim).cumsum(dim).narrow(dim, 0, length)
    return before + after.flip(dim)
