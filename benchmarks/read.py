"""Time the reading of each format beside its usual Python reader: python benchmarks/read.py FOLDER

Writes a set of 4 chains, 1000 draws and 5000 variables in every format to FOLDER (about 3 GB,
kept for later runs). Times exclude imports and start-up, and are the best of `--repeats` with the
files in the page cache. "Bytes" is the time to read, and where it applies to decompress, the files.
Needs GNU time, and arviz, emcee, h5py, netCDF4, pandas, pyarrow and zarr.
"""

import argparse
import gzip
import os
import subprocess
import time
import warnings
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import arviz as az
import emcee
import h5py
import numcodecs
import numpy as np
import pandas as pd
import xarray as xr

ROOT = Path(__file__).resolve().parent.parent
SHAPE = (4, 1000, 5000)
SAMPLER = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"


class Format(NamedTuple):
    write: Callable[[Path, np.ndarray], Any]
    peer: str
    read: Callable[[Path], Any]


def table(x: np.ndarray) -> pd.DataFrame:
    chains, draws, size = x.shape
    index = pd.MultiIndex.from_product([range(chains), range(draws)], names=["chain", "draw"])
    names = [f"x[{i}]" for i in range(size)]
    return pd.DataFrame(x.reshape(-1, size), index=index, columns=names)


def tree(x: np.ndarray) -> xr.DataTree:
    posterior = az.from_dict({"x": x}).posterior
    return xr.DataTree.from_dict({"posterior": posterior})


def write_stan(folder: Path, x: np.ndarray, ending: str = "csv") -> None:
    folder.mkdir()
    header = f"# stan_version_major = 2\n# method = sample\n# num_samples = {x.shape[1]}\n{SAMPLER}"
    header += "".join(f",x.{i + 1}" for i in range(x.shape[2]))
    for chain, values in enumerate(x):
        rows = np.column_stack([np.ones((len(values), 7)), values])
        path = folder / f"output_{chain + 1}.{ending}"
        np.savetxt(path, rows, fmt="%.8g", delimiter=",", header=header, comments="")


def write_coda(folder: Path, x: np.ndarray) -> None:
    folder.mkdir()
    _, draws, size = x.shape
    index = (f"x[{i + 1}] {i * draws + 1} {(i + 1) * draws}\n" for i in range(size))
    (folder / "CODAindex.txt").write_text("".join(index))
    for chain, values in enumerate(x):
        lines = (
            f"{i % draws + 1}  {value:.6g}\n" for i, value in enumerate(values.T.ravel().tolist())
        )
        (folder / f"CODAchain{chain + 1}.txt").write_text("".join(lines))


def write_emcee(path: Path, x: np.ndarray) -> None:
    backend = emcee.backends.HDFBackend(path)
    backend.reset(x.shape[0], x.shape[2])
    backend.grow(x.shape[1], None)
    with backend.open("a") as file:
        file["mcmc/chain"][:] = x.swapaxes(0, 1)
        file["mcmc/log_prob"][:] = x[:, :, 0].T
        file["mcmc"].attrs["iteration"] = x.shape[1]


def each(read: Callable[[Path], Any], pattern: str) -> Callable[[Path], Any]:
    return lambda folder: [read(path) for path in sorted(folder.glob(pattern))]


def netcdf(path: Path) -> Any:
    return az.from_netcdf(path).posterior.load()


def zarr(path: Path) -> Any:
    return xr.open_dataset(path, engine="zarr", group="posterior").load()


def npz(path: Path) -> Any:
    return np.load(path)["x"]


stan = each(lambda path: pd.read_csv(path, comment="#"), "*.csv*")
coda = each(lambda path: pd.read_csv(path, sep=r"\s+", header=None), "*chain*")
FORMATS = {
    "stan": Format(write_stan, "pandas", stan),
    "stan_gzip": Format(lambda path, x: write_stan(path, x, "csv.gz"), "pandas", stan),
    "table.csv": Format(lambda path, x: table(x).to_csv(path), "pandas", pd.read_csv),
    "csv2.csv": Format(
        lambda path, x: table(x).to_csv(path, sep=";", decimal=","),
        "pandas",
        lambda path: pd.read_csv(path, sep=";", decimal=","),
    ),
    "coda": Format(write_coda, "pandas", coda),
    "table.parquet": Format(lambda path, x: table(x).to_parquet(path), "pandas", pd.read_parquet),
    "x.npy": Format(np.save, "numpy", np.load),
    "plain.npz": Format(lambda path, x: np.savez(path, x=x), "numpy", npz),
    "deflated.npz": Format(lambda path, x: np.savez_compressed(path, x=x), "numpy", npz),
    "deflated.nc": Format(lambda path, x: az.from_dict({"x": x}).to_netcdf(path), "arviz", netcdf),
    "plain.nc": Format(lambda path, x: tree(x).to_netcdf(path), "arviz", netcdf),
    "emcee.h5": Format(
        write_emcee, "emcee", lambda path: emcee.backends.HDFBackend(path).get_chain()
    ),
    "v2.zarr": Format(lambda path, x: tree(x).to_zarr(path, zarr_format=2), "xarray", zarr),
    "v3.zarr": Format(lambda path, x: tree(x).to_zarr(path, zarr_format=3), "xarray", zarr),
}


def read_bytes(path: Path) -> Any:
    """Everything that the files hold, decompressed."""
    if path.is_dir():
        return [read_bytes(child) for child in path.iterdir()]
    if path.suffix == ".npz":
        return zipfile.ZipFile(path).read("x.npy")
    if path.name == "deflated.nc":
        stored = h5py.File(path)["posterior/x"]
        corners = (tuple(axis.start for axis in chunk) for chunk in stored.iter_chunks())
        return [zlib.decompress(stored.id.read_direct_chunk(corner)[1]) for corner in corners]
    data = path.read_bytes()
    if path.name[0].isdigit():  # a Zarr chunk
        return (numcodecs.Blosc() if "v2.zarr" in path.parts else numcodecs.Zstd()).decode(data)
    return gzip.decompress(data) if path.suffix == ".gz" else data


def seconds(read: Callable[[Path], Any], path: Path) -> float:
    start = time.perf_counter()
    result = read(path)
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def ours(program: Path, *arguments: str | Path) -> tuple[float, float]:
    """The seconds that reading takes, and the peak memory in MB."""
    command = ["/usr/bin/time", "--format", "%M", program, *arguments]
    threads = {**os.environ, "RAYON_NUM_THREADS": "2"}
    result = subprocess.run(command, capture_output=True, text=True, check=True, env=threads)
    words = result.stderr.split()
    return float(words[0]), int(words[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--program", type=Path, help="the read_draws example, already built")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    program = options.program or ROOT / "target/release/examples/read_draws"
    if not options.program:
        build = "cargo build --release -p tailbound-io --features zarr --example read_draws"
        subprocess.run(build.split(), cwd=ROOT, check=True)
    options.folder.mkdir(parents=True, exist_ok=True)
    x = np.random.default_rng(1).standard_normal(SHAPE)

    print("| Format | tailbound s | Peer | Peer s | Speed-up | Bytes s | MB | MB, one variable |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for name in options.formats:
        path, (write, peer, read) = options.folder / name, FORMATS[name]
        if not path.exists():
            write(path, x)
        runs = [
            (*ours(program, path), seconds(read, path), seconds(read_bytes, path))
            for _ in range(options.repeats)
        ]
        own, memory, theirs, raw = np.min(runs, axis=0)
        _, least = ours(program, "--only", "chain[7]" if peer == "emcee" else "x[7]", path)
        row = f"| {name} | {own:.3f} | {peer} | {theirs:.3f} | {theirs / own:.1f} | {raw:.3f} |"
        print(f"{row} {memory:.0f} | {least:.0f} |", flush=True)


if __name__ == "__main__":
    main()
