"""The families of operators, and which of them a benchmark or a test belongs to."""

import re

# What models spend most on comes first, and so does a family whose words another's names contain.
WORDS = {
    "sparse": "spconv|window_map",
    "groups": "voxel|segment|scatter|bev_pool|take",
    "regions": "roi",
    "sampling": "grid|attention|attn|volume|tangent",
    "boxes": "box|nms|iou|encode|decode|overlap|suppression",
    "points": "knn|ball_query|three_|grouping",
    "products": "matmul|deform_conv",
    "resizing": "interpolate|bicubic",
    "ranking": "topk|max_pool2d",
    "expressions": "expression|transpose|pointwise|reductions|trees",
}
SHARED = "shared"  # of several families, or of none
FAMILIES = [*WORDS, SHARED]


def family_of(name: str) -> str:
    for family, words in WORDS.items():
        if re.search(f"(?<![a-z])({family}|{words})", name):
            return family
    return SHARED
