"""Check the Stan fit from Python: python examples/stan/michelson.py"""

from pathlib import Path

import tailbound

TRUE_MEAN = 56_600

# A CmdStanPy fit or an ArviZ object can take the place of the files.
files = sorted(Path(__file__).parent.glob("output_*.csv"))
sigma2 = tailbound.check(files, variables="sigma2")["sigma2"]
half_width = 1.96 * sigma2["mcse_mean"]
intervals = {
    "usual": (sigma2["mean"] - half_width, sigma2["mean"] + half_width),
    "tailbound": (sigma2["lower"], sigma2["upper"]),
}
for name, (lower, upper) in intervals.items():
    outcome = "holds" if lower <= TRUE_MEAN <= upper else "misses"
    print(f"{name:9}  [{lower:.0f}, {upper:.0f}]  {outcome} {TRUE_MEAN}")
