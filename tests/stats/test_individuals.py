"""`personality`, `pca` and `individuality`."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.stats

from behavgenome import InputError, stats
from behavgenome.stats import _pca
from benchmarks import individuals
from tests import helpers
from tests.stats.helpers import coded, one, pacing, r

pytestmark = pytest.mark.usefixtures("here")
ACTIVITY = """Animal,Rater,Active,Playful,Conventional,Predictable,Lazy,Clumsy
A,x,7,6,1,2,3,4
A,y,5,5,3,3,3,3
B,x,1,1,7,7,7,
"""


@pytest.fixture
def rhesus(data):
    return data / "hpq/rhesus_ratings_zx6012.csv"


def scores(text, name="r.csv", encoding="utf-8", **options):
    found = stats.personality(helpers.write(name, text, encoding), **options).dropna()
    return dict(zip(found.animal, found.score, strict=True))


def test_reversed_items_stay_on_the_scale_and_raters_can_be_chosen():
    assert scores(ACTIVITY) == pytest.approx({"A": (35 / 6 + 5) / 2, "B": 1})
    assert scores(ACTIVITY, raters="X") == pytest.approx({"A": 35 / 6, "B": 1})
    assert scores(ACTIVITY.replace("7,7,7,", "7,,,")) == pytest.approx({"A": (35 / 6 + 5) / 2})
    assert [path.name for path in Path().iterdir()] == ["r.csv"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace("7;6", "7,0;6"),
        lambda text: "Ratings of May\n\n" + text.upper().replace("\nB", "\n,,,,,,,\nB") + "\n\n",
        lambda text: text.replace("\nA,y", "\n a ,y").replace("7,7,7,", "7,7,7,NA").replace("Animal", "Subject ID"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ratings_as_people_save_them(saved, encoding):
    assert scores(saved(ACTIVITY), encoding=encoding) == scores(ACTIVITY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ACTIVITY.replace("5,5,3", "5,8,3"), "row 3: 'Playful' is rated '8'. Use 1 to 7"),
        (ACTIVITY.replace("5,5,3", "5,high,3"), "row 3: Playful is 'high', not a number"),
        (ACTIVITY.replace("\nB", "\n"), "row 4: the animal is empty"),
        (ACTIVITY.replace("Animal", "Who"), "found no column for the animal"),
        ("animal,weight\nA,3\n", "no column is an item of the questionnaire"),
    ],
)
def test_bad_ratings(text, message):
    with pytest.raises(InputError, match=message):
        scores(text)


TRAITS = (
    "Animal,Trial no,Age (months),Gallagher index,Number of entries,Time (NW),Time (SE)\nA,1,9,2,3,4,5\nB,2,8,6,7,8,9\n"
)


@pytest.mark.parametrize("below", ["", "Total,,,8,10,12,14\nMean:,,,4,5,6,7\n", ",,,-,-,-,-\n"])
def test_every_variable_counts_but_no_bookkeeping_and_no_row_of_totals(below):
    found = stats.personality(helpers.write("t.csv", TRAITS + below), kind="traits")
    assert found.score.tolist() == list(range(2, 10))
    assert found.trait.tolist()[:4] == ["Gallagher index", "Number of entries", "Time (NW)", "Time (SE)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRAITS.replace("5\n", "5 s\n").replace("9\n", "9 s\n"), r"row 2: Time \(SE\) is '5 s', not a number"),
        (TRAITS.replace("6,7", "6,1e308"), "row 3: 'Number of entries' is '1.*too large"),
        (TRAITS.replace("SE", "NW"), "two columns are named 'time'"),
        (TRAITS.partition("\n")[0], "has no rows under its header"),
    ],
)
def test_bad_variables(text, message):
    with pytest.raises(InputError, match=message):
        scores(text, kind="traits")


def test_the_real_questionnaire(rhesus):
    found = stats.personality(rhesus, out="out", raters="KB1", figures=False)
    assert found[found.animal == "GR937762"].score.tolist() == pytest.approx(
        [5.375, 4.7143, 5.5833, 3.6667, 5.1667, 4.5], abs=1e-4
    )
    assert "KB618623 more than once" in stats.personality(rhesus, out="out", figures=False).attrs["summary"]
    alphas = stats.load("out", "personality_consistency").query("rater == '(all)'").alpha
    assert alphas.tolist() == pytest.approx([0.9411, 0.8515, 0.9480, 0.6269, 0.7970, 0.7072], abs=1e-4)


def test_agreement_and_consistency_agree_with_r(rhesus, need):
    need("Rscript")
    pd.read_csv(rhesus).drop_duplicates(["Animal", "Rater"]).to_csv("once.csv", index=False)
    stats.personality("once.csv", out="out", figures=False)
    theirs = r("""d <- read.csv("once.csv")
        out(do.call(rbind, lapply(split(d[5:58], d$Animal), function(x) ICC(t(x), lmer = FALSE)$results[2, ])))""")
    ours = stats.load("out", "personality_agreement").query("domain == '(all)'").set_index("animal")
    assert len(ours) == 43
    assert ours[["icc", "low", "high", "p"]].to_numpy() == pytest.approx(
        theirs.loc[ours.index, ["ICC", "lower bound", "upper bound", "p"]].to_numpy(), abs=1e-5
    )
    theirs = r("""d <- subset(read.csv("once.csv"), Rater == "CF2")
        a <- alpha(cbind(d[c("Active", "Playful")], 8 - d[c("Conventional", "Predictable", "Lazy", "Clumsy")]))
        out(data.frame(x = unlist(a$feldt[c("alpha", "lower.ci", "upper.ci")])))""")
    row = one(stats.load("out", "personality_consistency"), domain="Activity", rater="CF2")
    assert [row.alpha, row.low, row.high] == pytest.approx(theirs.x.tolist(), abs=1e-5)


def test_neophobia_drops_weak_variables_and_agrees_with_r(need):
    need("Rscript")
    rng = np.random.default_rng(0)
    fear = rng.normal(size=30)
    columns = {
        name: weight * fear + rng.normal(size=30)
        for name, weight in {"freeze": 2, "latency": 3, "eat": -2, "yawn": 0}.items()
    }
    pd.DataFrame({"animal": [f"M{n:02d}" for n in range(30)], "trial no": range(30), **columns}).to_csv(
        "n.csv", index=False
    )
    found = stats.personality("n.csv", kind="novelty", out="out", figures=False)
    loadings = stats.load("out", "personality_neophobia").set_index("variable").loading
    assert loadings.dropna().index.tolist() == ["freeze", "latency", "eat"]
    theirs = r('p <- principal(read.csv("n.csv")[3:5]); out(rbind(unclass(p$loadings), p$scores))').PC1
    assert [*loadings.dropna(), *found.score] == pytest.approx(theirs.tolist(), abs=1e-5)


def test_traits_correlate_across_animals_and_missing_ratings_are_named():
    minutes = dict(zip("ABCDEFGH", [5, 9, 7, 14, 20, 18, 30, 11], strict=True))
    helpers.table("traits.csv", "animal,bold,calm", [(name.lower(), n, 4) for n, name in enumerate("ABCDEFG")])
    bouts = [row for name in minutes for row in pacing(3, lambda _, n=name: minutes[n], name)]
    coded(bouts, days=3, rest='[[ratings]]\nfile = "traits.csv"\nkind = "traits"')
    assert "no ratings, so no correlation counts them: H" in stats.personality("out").attrs["summary"]
    table = stats.load("out", "personality_correlations")
    row, x, y = one(table, trait="bold", measure="behaviour:pacing"), range(7), list(minutes.values())[:7]
    exact = scipy.stats.permutation_test(
        (scipy.stats.rankdata(y),), lambda ranks: ranks @ np.arange(7), permutation_type="pairings"
    )
    assert (row.n, row.rho, row.p, row.p_min) == pytest.approx(
        (7, scipy.stats.spearmanr(x, y)[0], exact.pvalue, 2 / 5040), abs=1e-6
    )
    assert one(table, trait="calm", measure="behaviour:pacing").note == "one of the two is the same for all"
    coded(bouts, days=3)
    with pytest.raises(InputError, match="the study has no ratings"):
        stats.personality("out")


def test_pca_of_the_real_water_maze_agrees_with_r(data, need):
    need("Rscript")
    path, names = data / "mwm/mice_long.csv", ["Pool time", "Pool Distance", "SW Time", "NE Time"]
    found = stats.pca(path, out="out", variables=names, sessions="Day*", draws=2000, figures=False)
    theirs = r(f"""d <- subset(read.csv("{path}"), grepl("^Day", Day)); v <- make.names(c{tuple(names)})
        d <- aggregate(d[v], d[c("Animal", "genotype", "Day")], mean, na.rm = TRUE); d[v] <- scale(d[v])
        m <- aggregate(d[v], d[c("Day", "genotype")], median); p <- prcomp(m[v])
        out(rbind(p$rotation, p$x)[, 1:2])""")
    ours = pd.concat(
        stats.load("out", f"pca_{name}")[["pc1", "pc2"]] for name in ("loadings", "trajectories")
    ).to_numpy()
    assert ours == pytest.approx((theirs * np.sign(theirs.iloc[0] * ours[0])).to_numpy(), abs=1e-5)
    assert (len(found), one(found, session="Day4", a="0", b="4").n_b) == (3 * 6, 14)
    assert one(found, session="Day4", a="0", b="4").p < 0.05  # genotype 4 learns more slowly
    assert "Pool time" in stats.pca(path, draws=100).attrs["summary"]


def sessions(seed, shift):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(16, 1, 5)) + rng.normal(size=(16, 3, 5)) + shift * (np.arange(16) >= 8)[:, None, None]
    rows = [(f"m{a:02d}", "AB"[a // 8], f"s{s}", f"v{v}", x) for (a, s, v), x in np.ndenumerate(values)]
    return pl.DataFrame(rows, ["animal", "group", "session", "item", "value"], orient="row")


def test_pca_refits_so_that_its_own_axes_do_not_fool_it():
    tests = pl.concat(_pca.supervised(sessions(seed, 0), 200).tests for seed in range(60)).filter(session="(all)")
    assert (tests["p"] <= 0.05).mean() <= 0.1
    assert _pca.supervised(sessions(0, 2), 200).tests["verdict"][0] == "higher"


def test_pca_of_a_study(mice):
    found = stats.pca(mice, draws=500, figures=False)
    assert (one(found, session="before").verdict, one(found, session="after").q < 0.05) == ("unclear", True)


@pytest.mark.parametrize("identical", [False, True])
@pytest.mark.slow
def test_the_network_tells_apart_only_animals_that_differ(identical, tmp_path):
    pytest.importorskip("torch").set_num_threads(1)  # two crawl on a busy machine
    out = individuals.pair(tmp_path, identical, days=21, hours=2)
    found = stats.individuality(out, epochs=8, paths=400)
    assert (len(found), set(found.chance), set(found.test_days)) == (6, {0.5}, {6, 7})
    for _, rows in found.groupby("model"):
        assert abs(rows.accuracy.mean() - 0.5) < 0.05 if identical else rows.accuracy.mean() > 0.57
    assert ("higher" in set(found.verdict)) != identical


@pytest.mark.slow
def test_the_network_skips_gaps():
    torch = pytest.importorskip("torch")
    from behavgenome.stats._individuality.network import Network

    network, path, gappy = Network(2, 3), torch.rand(1, 6, 2), torch.full((2, 10, 2), torch.nan)
    gappy[0, [1, 2, 4, 5, 6, 8]], gappy[1] = path[0], torch.rand(10, 2)
    assert torch.allclose(network(gappy)[0], network(path)[0], atol=1e-6)


@pytest.mark.slow
def test_too_few_days_for_the_network(demo):
    pytest.importorskip("torch")
    with pytest.raises(InputError, match="no two cage mates have trajectories that are 100% in view on 6 days"):
        stats.individuality(demo / "out", visible=1)
