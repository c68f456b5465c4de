"""The outlier factor and the graphs, by their definitions and in scikit-learn's pipelines."""

import numpy as np
import pytest
from definitions import draw_rows, mutual
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import neighbors as peer
from sklearn.cluster import DBSCAN
from sklearn.manifold import TSNE, Isomap
from sklearn.pipeline import make_pipeline

import kinlearn as kl

X, QUERIES = np.split(draw_rows("continuous", np.random.default_rng(0), 130), [100])


def test_the_outlier_factor_follows_its_definition():
    between = cdist(X, X) + np.diag(np.full(len(X), np.inf))
    radii = np.sort(between)[:, 6]

    def density(to_rows):
        return 1 / np.maximum(to_rows, radii)[to_rows.argsort()[:7]].mean()

    def factor(to_rows):
        return np.mean([density(between[j]) for j in to_rows.argsort()[:7]]) / density(to_rows)

    model = kl.LocalOutlierFactor(7, novelty=True, contamination=0.1).fit(X)
    assert_allclose(-model.negative_outlier_factor_, list(map(factor, between)))
    assert_allclose(-model.score_samples(QUERIES), list(map(factor, cdist(QUERIES, X))))
    assert (model.set_params(novelty=False).fit_predict(X) < 0).sum() == 10


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("include_self", [False, True, "auto"])
def test_graphs_are_those_of_scikit_learn(mode, include_self):
    for name, size in ("kneighbors_graph", 4), ("radius_neighbors_graph", 0.8):
        ours, theirs = (
            getattr(lib, name)(X, size, mode=mode, include_self=include_self) for lib in (kl, peer)
        )
        assert_allclose(ours.toarray(), theirs.toarray())
    ours, theirs = (lib.KNeighborsTransformer(mode=mode).fit(X) for lib in (kl, peer))
    assert_allclose(ours.transform(QUERIES).toarray(), theirs.transform(QUERIES).toarray())


def test_the_mutual_graph_follows_the_rule():
    graph = kl.KNeighborsTransformer(mode="distance", n_neighbors=4, mutual=True).fit(X)
    links = graph.transform(X).toarray() > 0
    near = peer.kneighbors_graph(X, 4).toarray() > 0
    assert_array_equal(links, near & near.T)
    graph.set_params(mode="connectivity").fit(X)
    found = graph.transform(QUERIES).toarray() > 0
    assert (found <= [mutual(row, cdist(X, X), 4) for row in cdist(QUERIES, X)]).all()
    assert found.any()


@pytest.mark.parametrize("kind", ["whole", "tenths"])
def test_the_mutual_graph_is_symmetric_on_tied_rows(kind):
    rows = draw_rows(kind, np.random.default_rng(0), 60)
    graph = kl.KNeighborsTransformer(mode="connectivity", mutual=True).fit_transform(rows)
    assert_array_equal(graph.toarray() - np.eye(60), kl.mutual_neighbors_graph(rows, 4).toarray())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "last",
    [
        DBSCAN(0.6, metric="precomputed"),
        Isomap(n_neighbors=10, metric="precomputed", eigen_solver="dense"),
        TSNE(perplexity=5, metric="precomputed", init="random", max_iter=250, random_state=0),
    ],
)
def test_the_transformer_feeds_what_scikit_learns_does(last):
    method = "fit_predict" if isinstance(last, DBSCAN) else "fit_transform"
    ours, theirs = (
        getattr(make_pipeline(lib.KNeighborsTransformer(n_neighbors=20), last), method)(X)
        for lib in (kl, peer)
    )
    assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("novelty", [False, True])
def test_the_outlier_factor_warns_of_repeats_exactly_where_they_inflate_it(novelty):
    line, model = np.arange(30.0)[:, None], kl.LocalOutlierFactor(4, novelty=novelty)
    model.fit(np.vstack([line, [[-1e12]]]))
    model.fit(np.vstack([line, np.zeros((3, 1))]))
    with pytest.warns(UserWarning, match="repeated"):
        model.fit(1e-6 * np.vstack([line, np.zeros((4, 1))]))


def test_the_outlier_factor_does_not_depend_on_the_unit(tmp_path):
    rows = np.vstack([np.random.default_rng(0).normal(size=(50, 2)), [[9, 9]]])
    expected = kl.LocalOutlierFactor(5, novelty=True).fit(rows).score_samples(1.1 * rows)
    kl.save(kl.LocalOutlierFactor(5, novelty=True).fit(1e-14 * rows), tmp_path / "tiny.kin")
    found = kl.load(tmp_path / "tiny.kin").score_samples(1.1e-14 * rows)
    assert_allclose(found, expected, rtol=1e-4)
