"""Keeping a GPU busy. A small network's kernels end before Python can start the next, so each stretch of a
step is recorded once, as a CUDA graph, and then replayed with a single call.
"""

import gc
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ml.training.device import mixed_precision
from ml.training.heads import Network, Output

MOST_GRAPHS = 8
"""Of one function. Each holds its own memory, and recordings of mixed lengths come in many shapes."""
MOST_WEIGHTS = 2_000_000
"""A larger network keeps a GPU busy as it is."""


class Graph[Result]:
    """Recording runs no kernel. Each replay overwrites `result`."""

    def __init__(self, function: Callable[..., Result], arguments: Sequence[Tensor]) -> None:
        self._arguments, self._graph = [argument.clone() for argument in arguments], torch.cuda.CUDAGraph()
        gc.disable()  # a graph that is collected meanwhile would spoil the recording
        try:
            with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                self.result = function(*self._arguments)
        finally:
            gc.enable()

    def replay(self, arguments: Sequence[Tensor]) -> Result:
        for own, argument in zip(self._arguments, arguments, strict=True):
            own.copy_(argument)
        self._graph.replay()
        return self.result


class Replayer[Result]:
    """For one function of tensors, which never waits for the GPU and replaces no tensor that it keeps."""

    def __init__(self) -> None:
        self._graphs: dict[tuple[torch.Size, ...], Graph[Result] | None] = {}

    def __call__(self, function: Callable[..., Result], *arguments: Tensor) -> Result:
        graph = self.graph(function, arguments)
        return graph.replay(arguments) if graph else function(*arguments)

    def graph(self, function: Callable[..., Result], arguments: Sequence[Tensor]) -> Graph[Result] | None:
        """None on a CPU, and at the first sight of these shapes, when the libraries choose their kernels."""
        shapes = tuple(argument.shape for argument in arguments)
        if shapes in self._graphs:
            self._graphs[shapes] = self._graphs[shapes] or Graph(function, arguments)
        elif arguments[0].is_cuda and len(self._graphs) < MOST_GRAPHS:
            self._graphs[shapes] = None
        return self._graphs.get(shapes)


class Passes:
    """A network's way forward and back, with a loss between them that may be any code."""

    def __init__(self, network: Network) -> None:
        self._network, self._weights = network, list(network.parameters())
        self._small = sum(weight.numel() for weight in self._weights) <= MOST_WEIGHTS
        self._forward = Replayer[Output]()
        self._backward: dict[Graph[Output], Graph[list[Tensor | None]]] = {}

    def learn(self, inputs: Tensor, loss_of: Callable[[Output], Tensor]) -> Tensor:
        """Return the loss, and leave its gradients on the weights, which must have none."""
        forward = self._forward.graph(self._run, [inputs]) if self._small else None
        output = _cut(forward.replay([inputs])) if forward else self._run(inputs)
        with mixed_precision(inputs.device):
            loss = loss_of(output)
        torch.autograd.backward(loss)
        if forward:
            self._go_back(forward, [None if part is None else part.grad for part in output])
        return loss.detach()

    def _run(self, inputs: Tensor) -> Output:
        with mixed_precision(inputs.device):
            output: Output = self._network(inputs)
        return output

    def _go_back(self, forward: Graph[Output], gradients: Sequence[Tensor | None]) -> None:
        def backward(*given: Tensor) -> list[Tensor | None]:
            pairs = zip(forward.result, gradients, strict=True)
            torch.autograd.backward(
                [part for part, own in pairs if part is not None and own is not None], given
            )
            return [weight.grad for weight in self._weights]

        given = [gradient for gradient in gradients if gradient is not None]
        if forward not in self._backward:
            self._backward[forward] = Graph(backward, given)
            forward.result = _cut(forward.result)  # or its history would tie the weights to another stream
        for weight, gradient in zip(self._weights, self._backward[forward].replay(given), strict=True):
            weight.grad = gradient


def _cut(output: Output) -> Output:
    """The same values with no history, so that gradients stop at them."""
    return Output._make(
        None if part is None else part.detach().requires_grad_(part.requires_grad) for part in output
    )
