"""Builds the Cython kernels. Everything else is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# The stubs name the kernels, so that a missing source fails the build instead of leaving one out.
KERNELS = sorted(stub.stem for stub in Path("livestyle/kernels").glob("*.pyi"))
CHECKED = os.environ.get("LIVESTYLE_BOUNDS_CHECKS") == "1"
# Cython's code for memoryviews is most of a kernel. Building it only once shortens the install.
SHARED = Extension("livestyle.kernels._shared", [])


def kernel(name: str) -> Extension:
    return Extension(f"livestyle.kernels.{name}", [f"ext/{name}.pyx"], include_dirs=["ext"])


class OptimisedBuild(build_ext):
    def build_extensions(self) -> None:
        # GCC vectorises the inner loops only at -O3. Fused multiply-adds would let a near tie
        # between two paths fall differently from one processor to the next.
        flags = ["/O2"] if self.compiler.compiler_type == "msvc" else ["-O3", "-g0", "-ffp-contract=off"]
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()


setup(
    packages=[*find_packages(include=["livestyle*"]), "livestyle.presets", "livestyle.plugin.native"],
    cmdclass={"build_ext": OptimisedBuild},
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        [SHARED, *map(kernel, KERNELS)],
        shared_utility_qualified_name=SHARED.name,
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=["ext"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
)
