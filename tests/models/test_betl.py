import numpy as np
import pytest

torch = pytest.importorskip("torch")

from sklearn.linear_model import LogisticRegression  # noqa: E402

from halocline_models import betl  # noqa: E402


def blobs(counts, seed):
    labels = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
    noise = torch.randn(len(labels), len(counts), generator=torch.Generator().manual_seed(seed))
    return betl.Labelled(1.3 * torch.eye(len(counts))[labels] + noise, labels)


def network():
    torch.manual_seed(0)
    body = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.BatchNorm1d(8), torch.nn.ReLU())
    return betl.Network(body, torch.nn.Linear(8, 3))


@pytest.mark.parametrize(("counts", "subsets"), [((80, 323, 90), 4), ((48, 259, 68), 5), ((7, 0, 9), 1)])
def test_there_are_as_many_balanced_subsets_as_the_imbalance_ratio(counts, subsets):
    labels = blobs(counts, 0).labels
    found = torch.stack(list(betl.balanced_subsets(labels)))
    fewest = min(count for count in counts if count)
    assert len(found) == subsets
    for rows in found:
        assert labels[rows.unique()].bincount().tolist() == [fewest if count else 0 for count in counts]
    commonest = found[labels[found] == np.argmax(counts)]
    assert len(commonest.unique()) == subsets * fewest


def test_the_best_heads_are_averaged_as_in_table_4():
    heads = [torch.nn.Linear(2, 2) for _ in range(5)]
    pool = betl.Pool(heads)
    assert [pool.kept(keep) for keep in (0.05, 0.2, 0.4, 0.6, 0.8, 1.0)] == [1, 1, 2, 3, 4, 5]
    inputs = torch.randn(4, 2)
    torch.testing.assert_close(pool.averaged(0.6)(inputs), sum(head(inputs) for head in heads[:3]) / 3)


def test_g_mean_is_the_papers():
    recalls = (928, 958, 936)  # of 1,000: Figure 17, which Table 6 gives as 0.941
    guesses = np.concatenate([np.where(np.arange(1000) < hits, label, 3) for label, hits in enumerate(recalls)])
    assert betl.g_mean(np.arange(3).repeat(1000), guesses) == pytest.approx(0.941, abs=5e-4)


def test_stage_two_recovers_rare_classes_and_leaves_the_body_alone():
    train, validation, test = blobs((40, 400, 45), 0), blobs((20, 60, 20), 1), blobs((500, 500, 500), 2)
    first, tuning = network(), betl.Tuning()
    betl.fine_tune(first, train, tuning)
    before = {name: value.clone() for name, value in first.state_dict().items()}
    pool = betl.balanced_heads(first, train, validation, tuning)
    torch.testing.assert_close(first.state_dict(), before)
    assert len(pool.heads) == 11
    assert pool.heads.index(first.head) >= pool.kept(0.6)

    def score(model):
        return betl.g_mean(test.labels.numpy(), betl.outputs(model, test.inputs).argmax(1).numpy())

    resampled = network()
    betl.fine_tune(resampled, train, tuning, resample=True)
    assert min(score(betl.betl(network(), train, validation, tuning)), score(resampled)) > score(first) + 0.15


def test_stage_two_finds_the_balanced_boundary_when_stage_one_has_no_loss_left():
    """The body has pulled its own examples into tight clusters, while fresh ones scatter. The head's boundaries lie
    too near the rare classes. The oracle is scikit-learn's logistic regression with balanced class weights.
    """
    centres = 6 * torch.eye(3)

    def features(counts, sd, seed):
        labels = blobs(counts, seed).labels
        noise = torch.randn(len(labels), 3, generator=torch.Generator().manual_seed(seed))
        return betl.Labelled(centres[labels] + sd * noise, labels)

    train = features((55, 220, 60), 0.2, 0)
    validation = features((9, 37, 10), 2, 1)
    test = features((2000, 2000, 2000), 2, 2)
    head = torch.nn.Linear(3, 3)
    head.load_state_dict({"weight": 2 * torch.eye(3), "bias": torch.tensor([0.0, 6.0, 0.0])})
    assert torch.nn.functional.cross_entropy(head(train.inputs), train.labels) < 0.005
    identity = torch.nn.PReLU(init=1.0)
    tuned = betl.balanced_heads(betl.Network(identity, head), train, validation, betl.Tuning()).averaged(0.6)

    oracle = LogisticRegression(class_weight="balanced").fit(*train).predict(test.inputs)
    before, after = (betl.outputs(each, test.inputs).argmax(1).numpy() for each in (head, tuned))
    assert np.mean(before == oracle) < 0.92
    assert np.mean(after == oracle) > 0.95
