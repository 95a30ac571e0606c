"""The coprthr SDK. PyOpenCL finds its driver by itself, so this need not be imported."""

from pathlib import Path

#: The root of the SDK's tree, which holds bin, include, lib and share.
PREFIX: Path = Path(__file__).resolve().parent
