"""The tolerance within which odds must match an independent oracle."""

import pytest


def build_approx_matcher(value):
    return pytest.approx(float(value), rel=1e-10, abs=0)
