"""Twenty networks for 500 epochs, against scikit-learn, PyTorch and JAX.

All train the same model in single precision: 10 tanh units, one logistic output for two classes
and a softmax for more, Glorot's start, full-batch descent with momentum on the cross-entropy.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any

from harness import Comparison, Contender, Work

NETWORKS, HIDDEN, EPOCHS, RATE, MOMENTUM = 20, 10, 500, 0.05, 0.9
TORCH = ("torch==2.13.0", "numpy==2.4.6")
JAX = ("jax==0.10.2", "jaxlib==0.10.2", "numpy==2.4.6")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def table(name: str, folder: Path) -> dict[str, Any]:
    import numpy as np
    from sklearn.preprocessing import scale

    from retally import load

    data = load(name)
    y = np.unique(data.y.to_numpy(), return_inverse=True)[1]
    X = np.nan_to_num(scale(data.X.to_numpy(dtype=float))).astype(np.float32)
    # Letters A to M against N to Z, so that only the size differs from the paper's tasks.
    return {"X": X, "y": y // 13 if name == "letter" else y}


def starting_weights(X: Any, y: Any) -> list[Any]:
    """Each layer's weights, then its biases, as (networks, units, inputs)."""
    import numpy as np

    rng, outputs, layers = np.random.default_rng(0), 1 if y.max() == 1 else y.max() + 1, []
    for inputs, units in ((X.shape[1], HIDDEN), (HIDDEN, outputs)):
        bound = np.sqrt(6 / (inputs + units))
        layers += [rng.uniform(-bound, bound, (NETWORKS, units, n)) for n in (inputs, 1)]
    return [layer.astype(np.float32) for layer in layers]


def targets(y: Any) -> Any:
    """What the outputs should be, as (outputs, rows)."""
    import numpy as np

    return (y == np.arange(int(y.max() == 1), y.max() + 1)[:, None]).astype(np.float32)


def labels_from(layers: list[Any], X: Any) -> Any:
    import numpy as np

    first, first_bias, second, second_bias = map(np.asarray, layers)
    outputs = second @ np.tanh(first @ X.T + first_bias) + second_bias
    return outputs[:, 0] > 0 if outputs.shape[1] == 1 else outputs.argmax(axis=1)


# Each contender's work returns a function that predicts, so that scoring stays off the clock.


def ours(X: Any, y: Any) -> Work:
    import numpy as np

    from retally.methods.mlp import Networks

    def work() -> Work:
        masks = np.ones((NETWORKS, X.shape[1]))
        networks = Networks(masks, int(y.max()) + 1, hidden=HIDDEN, rate=RATE, n_jobs=-1)
        networks.train(X, y, EPOCHS)
        return lambda: networks.predict_proba(X).argmax(axis=2)

    return work


def scikit_learn(X: Any, y: Any) -> Work:
    """A loop over a warm pool of processes, without the shuffling that a full batch can't use."""
    from sklearn.neural_network import MLPClassifier
    from sklearn.utils.parallel import Parallel, delayed

    def network(seed: int, epochs: int) -> MLPClassifier:
        return MLPClassifier(
            (HIDDEN,),
            activation="tanh",
            solver="sgd",
            alpha=0,
            batch_size=len(X),
            learning_rate_init=RATE,
            momentum=MOMENTUM,
            nesterovs_momentum=False,
            max_iter=epochs,
            n_iter_no_change=epochs,
            shuffle=False,
            random_state=seed,
        )

    def work(epochs: int = EPOCHS) -> Work:
        fits = (delayed(network(seed, epochs).fit)(X, y) for seed in range(NETWORKS))
        networks = Parallel(n_jobs=-1)(fits)
        return lambda: [network.predict(X) for network in networks]

    work(epochs=1)
    return work


def pytorch(X: Any, y: Any) -> Work:
    """All networks in one product, with gradients written out and every buffer reused."""
    import torch

    torch.set_grad_enabled(False)
    inputs = torch.cat([torch.from_numpy(X.T), torch.ones(1, len(X))]).contiguous()
    wanted = torch.from_numpy(targets(y))

    def work() -> Work:
        first, first_bias, second, second_bias = map(torch.from_numpy, starting_weights(X, y))
        first = torch.cat([first, first_bias], dim=2).view(NETWORKS * HIDDEN, -1)
        layers = [first, second, second_bias]
        speeds = [torch.zeros_like(layer) for layer in layers]
        hidden, back = torch.empty(2, NETWORKS, HIDDEN, len(X))
        for _ in range(EPOCHS):
            torch.mm(first, inputs, out=hidden.view(-1, len(X))).tanh_()
            errors = torch.baddbmm(second_bias, second, hidden)
            errors = (errors.sigmoid_() if len(wanted) == 1 else errors.softmax(1)).sub_(wanted)
            (torch.mul if len(wanted) == 1 else torch.bmm)(second.mT, errors, out=back)
            torch.ops.aten.tanh_backward.grad_input(back, hidden, grad_input=back)
            speeds[0].addmm_(back.view(-1, len(X)), inputs.T, beta=MOMENTUM)
            speeds[1].baddbmm_(errors, hidden.mT, beta=MOMENTUM)
            speeds[2].mul_(MOMENTUM).add_(errors.sum(2, keepdim=True))
            for layer, speed in zip(layers, speeds, strict=True):
                layer.sub_(speed, alpha=RATE / len(X))
        first = first.view(NETWORKS, HIDDEN, -1)
        return lambda: labels_from([first[..., :-1], first[..., -1:], second, second_bias], X)

    return work


def jax_vmap(X: Any, y: Any) -> Work:
    """The whole training loop compiled, and mapped over networks; each core is a device."""
    import jax
    import jax.numpy as jnp

    devices = max(n for n in range(1, CORES + 1) if NETWORKS % n == 0)
    jax.config.update("jax_num_cpu_devices", devices)

    def loss(layers: list[Any], inputs: Any, wanted: Any) -> Any:
        first, first_bias, second, second_bias = layers
        outputs = second @ jnp.tanh(first @ inputs + first_bias) + second_bias
        # The gradient of the cross-entropy, without the logarithms that only its value needs.
        chances = jax.nn.sigmoid(outputs) if len(wanted) == 1 else jax.nn.softmax(outputs, axis=0)
        return jnp.sum(jax.lax.stop_gradient(chances - wanted) * outputs) / len(X)

    def train(layers: list[Any], inputs: Any, wanted: Any) -> list[Any]:
        def epoch(_: int, state: tuple[list[Any], list[Any]]) -> tuple[list[Any], list[Any]]:
            layers, speeds = state
            slopes = jax.grad(loss)(layers, inputs, wanted)
            speeds = jax.tree.map(lambda speed, slope: MOMENTUM * speed + slope, speeds, slopes)
            return jax.tree.map(lambda layer, speed: layer - RATE * speed, layers, speeds), speeds

        return jax.lax.fori_loop(0, EPOCHS, epoch, (layers, [0 * layer for layer in layers]))[0]

    def train_many(layers: list[Any], inputs: Any, wanted: Any) -> list[Any]:
        train_one = partial(train, inputs=inputs, wanted=wanted)
        # With many rows, one network after another measures faster: it stays in the cache.
        return jax.lax.map(train_one, layers) if len(X) > 5_000 else jax.vmap(train_one)(layers)

    train_all = jax.pmap(train_many, in_axes=(0, None, None))
    inputs, wanted = X.T.copy(), targets(y)

    def work() -> Work:
        start = [layer.reshape(devices, -1, *layer.shape[1:]) for layer in starting_weights(X, y)]
        layers = jax.device_get(train_all(start, inputs, wanted))
        return lambda: labels_from([layer.reshape(-1, *layer.shape[2:]) for layer in layers], X)

    return work


def accuracy(predict: Work, X: Any, y: Any) -> float:
    """The networks' mean accuracy on their training rows, which shows that they got as far."""
    return sum((labels == y).mean() for labels in predict()) / NETWORKS


def comparison(name: str, size: str, large: bool = False) -> Comparison:
    return Comparison(
        f"20 networks x 500 epochs, {size}",
        inputs=partial(table, name),
        ours=Contender("retally", ours, repeats=3 if large else 5),
        peers=[
            Contender("scikit-learn loop", scikit_learn, target=20, repeats=0 if large else 2),
            Contender("PyTorch, batched", pytorch, TORCH, target=4, repeats=2 if large else 5),
            Contender("JAX, vmap and jit", jax_vmap, JAX, target=2, repeats=2 if large else 5),
        ],
        figure="accuracy",
        score=accuracy,
        tolerance=0.01,
    )


BENCHMARKS = [
    comparison("pima", "Pima (768 x 8)"),
    comparison("ionosphere", "Ionosphere (351 x 34)"),
    comparison("vehicle", "Vehicle (846 x 18, four classes)"),
    comparison("letter", "Letter (20,000 x 16)", large=True),
]
