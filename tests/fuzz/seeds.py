"""Usage: seeds.py TARGET FOLDER. Writes the inputs that a target starts from into FOLDER, and its words to FOLDER.dict."""
import itertools
import pathlib
import struct
import sys


def market_file(layout, field, symmetry, order, places):
    value = {"real": " -1.5D+0", "integer": " 7", "complex": " 2e-3 0", "pattern": ""}[field]
    if layout == "array":
        size, lines = f"{order} {order}", [value for _ in places]
    else:
        size, lines = f"{order} {order} {len(places)}", [f"{i} {j}{value}" for i, j in places]
    return "\n".join([f"%%MatrixMarket matrix {layout} {field} {symmetry}", "% a comment", size, *lines, ""])


def market():
    texts = []
    for layout, field, symmetry in itertools.product(
            ["array", "coordinate"], ["real", "integer", "complex", "pattern"],
            ["general", "symmetric", "skew-symmetric", "hermitian"]):
        least = {"general": -3, "skew-symmetric": 1}.get(symmetry, 0)
        places = [(i, j) for j in (1, 2, 3) for i in (1, 2, 3) if i - j >= least]
        texts.append(market_file(layout, field, symmetry, 3, places))
    texts += [market_file("coordinate", "pattern", "general", 300, [(1, 1 + 37 * k % 290) for k in range(300)]),
              market_file("coordinate", "real", "symmetric", 20, [(20, 1), (2, 19), (20, 1), (5, 5)]),
              market_file("array", "integer", "symmetric", 12, range(78))]
    seeds = [text.encode() for text in texts]
    seeds += [texts[0].replace("\n", "\r\n").encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be")]
    return seeds, "double unsigned-integer nan inf 1e308 -0 0x1p3 2147483647 4294967296 9223372036854775807 \u00a0 \u2212"


def npy_file(descr, fortran_order, shape, version):
    header = repr({"descr": descr, "fortran_order": fortran_order, "shape": shape}).encode() + b"\n"
    size = int(descr[2:])
    for extent in shape:
        size *= extent
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(37 * k % 256 for k in range(size))


def npy():
    codes = "f2 f4 f8 c8 c16 b1 i1 i2 i4 i8 u1 u2 u4 u8"
    shapes = itertools.cycle([(2, 3), (4,), (), (0, 5), (3, 2)])
    seeds = [npy_file(order + code, k % 3 == 0, next(shapes), 1 + k % 3)
             for k, (order, code) in enumerate(itertools.product("<>", codes.split()))]
    seeds += [npy_file("|u1", False, (30, 20), 1), npy_file(">f4", True, (300,), 1)]
    return seeds, codes + " True False L 2147483647 4294967296 9223372036854775807"


def profile():
    section = "[{}] # [one]\nmultiprocessors = 148\nfp64 = 3.5e13 # hot\nmemory_bandwidth=6e12\nlater = 1\n\n"
    text = "tegula-profile 1\n# mine\n" + section.format("L4") + section.format("caf\u00e9 [2]") + "end\n"
    seeds = [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), b"tegula-profile 1\rEND"]
    return seeds, "fp32 tf32 fp16 fp8 fp4 int8 bus_bandwidth task_seconds 1e-6 1e18 65536 nan"


def options():
    settings = ["tile=512", "streams=32", "cores=auto", "gpu_memory=2GiB", "scheduler=modular-ws", "math=tf32",
                "analysis=quick", "nccl=on", "stats=1", "log_level=hints", "log_mask=errors, calls", "log_file=a.log",
                "trace=" + "\u00e9" * 2040, "profile=off", "TEGULA_TEST_X=1", "TEGULA_ROOT=a", "STARPU_NCPU=2"]
    return [text.encode() for text in settings], "auto off decisions MiB 2147483647 999999999999 TEGULA_ \u00e9 \u20ac"


def names():
    texts = ["H100_SXM", "NVIDIA H100 PCIe MIG", "QRTST", "HSS", "a\\x\"\n\u00e9\u20ac\U0001f600\u2028" * 9]
    return [b" " + text.encode() for text in texts], "\u0085 \u2029 \ud7ff \U0010ffff"


target, folder = sys.argv[1:]
inputs, words = {make.__name__: make for make in (market, npy, profile, options, names)}[target]()
for number, contents in enumerate(inputs):
    pathlib.Path(folder, f"seed-{number}").write_bytes(contents)
pathlib.Path(folder + ".dict").write_text(
    "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in words.split(" ")))
