"""Benchmarks in the layouts that their authors publish."""

from unswayed.datasets.published.charxiv import CHARXIV
from unswayed.datasets.published.mathvista import MATHVISTA
from unswayed.datasets.published.mmmu import MMMU
from unswayed.datasets.published.msvd_msrvtt import MSRVTT_QA, MSVD_QA
from unswayed.datasets.published.mvbench import MVBENCH
from unswayed.datasets.published.nextqa import NEXTQA
from unswayed.datasets.published.videomme import VIDEO_MME

BENCHMARKS = (NEXTQA, MSRVTT_QA, MSVD_QA, VIDEO_MME, MVBENCH, MMMU, MATHVISTA, CHARXIV)
