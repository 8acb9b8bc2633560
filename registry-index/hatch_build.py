"""A build hook: compiles this index for search, so that no user's first search has to."""

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKED = "skillpm/registry/bundled"


class CompileIndex(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from skillpm.registry.compiler import compile_indexes, save
        from skillpm.registry.database import FILE, stamp_of
        from skillpm.registry.layout import read_manifest
        from skillpm.registry.local import ADVISORIES, MANIFEST, bundled_index

        index = bundled_index()
        self._scratch = TemporaryDirectory()
        # An editable install reads this folder itself, and so sees every rebuild.
        compiled = (index.folder if version == "editable" else Path(self._scratch.name)) / FILE
        with closing(compile_indexes([index], stamp_of([index]))) as connection:
            save(connection, compiled)
        if version != "editable":
            files = [MANIFEST, ADVISORIES, *(listed.file for listed in read_manifest(index))]
            build_data["force_include"] |= {str(index.folder / file): f"{PACKED}/{file}" for file in files}
            build_data["force_include"][str(compiled)] = f"{PACKED}/{FILE}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
