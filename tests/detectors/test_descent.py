import torch

from wiperqc.detectors.descent import Objective, seeded_generator, train


def batches_seen(**options):
    weight, seen = torch.ones(1), []

    def loss(batch):
        seen.append(batch.tolist())
        return weight.sum()

    train(Objective([weight], loss), learning_rate=0.1, **options)
    return seen


def test_steps_follow_adamw():
    start = torch.tensor([[1.0, -2.0], [3.0, 0.5]])
    weight = start.clone()
    # The transpose gives a gradient whose memory order differs from the weight's.
    objective = Objective([weight], lambda _: (weight.T.contiguous() ** 2).sum())
    train(objective, rows=1, epochs=3, learning_rate=0.1, weight_decay=0.5)
    expected, mean, square = start, 0, 0
    for step in (1, 2, 3):
        gradient = 2 * expected
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected = expected * (1 - 0.1 * 0.5) - 0.1 * mean / (1 - 0.9**step) / (square / (1 - 0.999**step)).sqrt()
    torch.testing.assert_close(weight, expected)


def test_few_rows_are_one_batch_in_order():
    assert batches_seen(rows=3, epochs=2, batch_size=3) == [[0, 1, 2], [0, 1, 2]]


def test_mini_batches_are_even_and_cover_each_row_once_an_epoch():
    seen = batches_seen(rows=9, epochs=2, batch_size=8, generator=seeded_generator(0))
    assert [len(batch) for batch in seen] == [5, 4, 5, 4]
    assert sorted(seen[0] + seen[1]) == list(range(9))
    assert seen[0] != seen[2]


def test_the_hook_runs_before_each_epoch_and_objectives_take_turns():
    calls, weight = [], torch.ones(1)

    def objective(name):
        return Objective([weight], lambda _: calls.append(name) or weight.sum())

    train(objective("first"), objective("second"), rows=1, epochs=2, learning_rate=0.1, before_epoch=calls.append)
    assert calls == [0, "first", "second", 1, "first", "second"]
