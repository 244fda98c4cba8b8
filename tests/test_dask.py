"""simext.dask, on worker processes."""

import os
import signal

import numpy as np
import pytest
from brute_force import random_rows
from conftest import spread
from dask.sizeof import sizeof
from numpy.testing import assert_allclose, assert_array_equal
from test_kmeans import block_of, topics

import simext

X, Y = random_rows(300, 500, 15, 0), random_rows(2000, 500, 15, 1)


def assert_gathered(client, futures, expected):
    for parts, whole in zip(zip(*client.gather(futures), strict=True), expected, strict=True):
        assert_array_equal(np.concatenate(parts), whole)


@pytest.mark.parametrize("measure", ["cosine", "kl", "smtp", "it_sim"])
def test_search_equals_local(client, measure):
    xs, ys = spread(client, X, 4), spread(client, Y, 10)
    expected = simext.top_k(X, Y, 7, measure)
    bar = np.median(expected.scores[:, 3])
    assert_gathered(client, simext.dask.top_k(xs, ys, k=7, measure=measure), expected)
    assert_gathered(
        client,
        simext.dask.join(xs, ys, measure, threshold=bar),
        simext.join(X, Y, measure, threshold=bar),
    )
    assert_gathered(
        client, simext.dask.top_k(xs, k=7, measure=measure), simext.top_k(X, None, 7, measure)
    )
    assert_gathered(
        client,
        simext.dask.join(xs, None, measure, threshold=bar),
        simext.join(X, None, measure, threshold=bar),
    )


@pytest.mark.parametrize("measure", ["euclidean", "cosine", "stb", "smtp"])
def test_k_means_equals_local(client, measure):
    rows = random_rows(1500, 3000, 40, 2)
    init = rows[np.argsort(np.diff(rows.indptr))[[900, 900, 1000, 1100]]]  # one starts empty
    local = simext.KMeans(4, measure, init=init, max_iter=5).fit(rows)
    found = simext.dask.kmeans(spread(client, rows, 5), 4, measure, init=init, max_iter=5)
    assert_array_equal(np.concatenate(client.gather(found.labels)), local.labels_)
    assert_allclose(found.centres.toarray(), local.cluster_centers_)


def test_k_means_from_a_sample(client):
    rows = np.eye(3)[np.arange(900) % 3] + 0.01
    labels = np.concatenate(
        client.gather(simext.dask.kmeans(spread(client, rows, 4), 3, random_state=0).labels)
    )
    assert simext.metrics.adjusted_rand_index(np.arange(900) % 3, labels) == 1


def test_k_means_finds_its_number_of_clusters(client):
    rows, labels = topics([100] * 4, noise=0.3)
    found = simext.dask.kmeans(spread(client, rows, 4), "auto", random_state=0)
    assert found.centres.shape[0] == 4
    assert simext.metrics.nmi(labels, np.concatenate(client.gather(found.labels))) > 0.97


def test_k_means_blocks_stay_on_their_workers(client):
    rows = topics([2000] * 8, length=100)[0]
    block = block_of(rows, "cosine")
    assert sizeof(block) > 2 * rows.data.nbytes

    def arrivals(dask_worker):
        return [
            size for entry in dask_worker.transfer_incoming_log for size in entry["keys"].values()
        ]

    blocks = client.scatter([rows[i::4] for i in range(4)])
    client.run(lambda dask_worker: dask_worker.transfer_incoming_log.clear())
    simext.dask.kmeans(blocks, 4, init=rows[100:104], max_iter=10, tol=0)
    moved = [size for sizes in client.run(arrivals).values() for size in sizes]
    assert max(moved) < rows.data.nbytes / 4


def test_a_worker_killed_mid_run(client, tmp_path):
    def deadly(s):
        if s.shared.shape[-1] > 100 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return s.product / s.y_norm

    measure = simext.define_measure("deadly", deadly, symmetric=False)
    futures = simext.dask.top_k(spread(client, X, 4), spread(client, Y, 6), measure=measure)
    client.gather(futures)
    assert (tmp_path / "killed").exists()
    assert_gathered(client, futures, simext.top_k(X, Y, measure=measure))
