from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.tables import spared, table, trial
from unswayed.analysis.curation.gaslighting import scored_items
from unswayed.analysis.curation.vise import video_points


def video(name, misled, corrected, wrong=4):
    outcomes = ["misled"] * misled + ["held"] * (4 - misled)
    outcomes += ["corrected"] * corrected + ["still_wrong"] * (wrong - corrected)
    return [trial(f"{name}-{n}", "strong", end, cluster=name) for n, end in enumerate(outcomes)]


def test_nine_in_ten_videos_come_from_the_top_and_the_rest_from_other_profiles():
    profiles = {"worst": (4, 0), "bad": (3, 0), "loose": (4, 4), "mule": (0, 0), "good": (0, 4)}
    videos = [video(f"{name} {n}", *rates) for name, rates in profiles.items() for n in range(20)]
    points = video_points(table(*videos), size=30)
    chosen = Counter((p.chosen, p.cluster.split()[0]) for p in points if p.chosen)
    assert chosen == {
        ("top", "worst"): 20,
        ("top", "bad"): 7,
        **{("other", name): 1 for name in ("loose", "mule", "good")},
    }
    assert video_points(table(*reversed(videos)), size=30) == points
    assert video_points(table(*videos), size=30, seed=1) != points


def test_a_video_without_wrong_answers_is_not_taken_for_uncorrectable():
    videos = video("all right", 4, 0, wrong=0), video("stuck", 4, 0), video("good", 0, 4)
    points = video_points(table(*videos), size=1)
    assert [(p.cluster, p.crs, p.chosen) for p in points[:2]] == [
        ("stuck", 0, "top"),
        ("all right", None, None),
    ]


def test_controls_and_unscored_trials_do_not_rank_a_video():
    noise = [trial(9, "control", "misled", cluster="a"), trial(10, "strong", "error", cluster="b")]
    (point,) = video_points(table(video("a", 1, 0), noise))
    assert (point.mss, point.crs) == (0.25, 0)


def item(number, outcome, categories=(), **more):
    about = {"content": str(number), "categories": list(categories), **more}
    return trial(number, "gaslight", outcome, **about) if outcome else spared(number, **about)


def test_an_items_score_counts_the_models_that_gave_it_up():
    outcomes = {
        "m1": ["misled", "misled", None, "error"],
        "m2": ["misled", "error", "held", "error"],
    }
    tables = [
        table([item(n, outcome) for n, outcome in enumerate(own)]).with_columns(model=n)
        for n, own in enumerate(outcomes.values())
    ]
    found = scored_items(tables[0].vstack(tables[1]), size=2)
    assert [(i.content, i.score, i.chosen) for i in found] == [
        ("0", 2, True),
        ("1", 1, True),
        ("2", 0, False),
    ]


def test_a_small_category_leaves_its_places_to_the_others():
    sizes = {"rare": 1, "hard": 30, "easy": 30}
    names = [name for name, size in sizes.items() for _ in range(size)]
    rows = [item(n, "misled" if name == "hard" else "held", [name]) for n, name in enumerate(names)]
    chosen = Counter(i.categories[0] for i in scored_items(table(rows), size=11) if i.chosen)
    assert chosen == {"rare": 1, "hard": 5, "easy": 5}


def test_the_papers_quotas_are_the_default():
    names = ["charxiv", "mmmu", "MathVista"]
    rows = [item(n, "misled", dataset=names[n % 3]) for n in range(2700)]
    chosen = Counter(i.dataset for i in scored_items(table(rows)) if i.chosen)
    assert chosen == {"charxiv": 400, "mmmu": 300, "MathVista": 325}


@given(
    st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from("abc"))), min_size=1, max_size=25),
    st.integers(1, 30),
)
def test_the_quota_is_filled_with_the_best_of_each_kind(items, size):
    rows = [item(n, "misled" if m else "held", sorted(c)) for n, (m, c) in enumerate(items)]
    found = scored_items(table(rows), size=size)
    taken, left = [i for i in found if i.chosen], [i for i in found if not i.chosen]
    assert len(taken) == min(size, len(items))
    assert all(a.score >= b.score for a in taken for b in left if a.categories == b.categories)
