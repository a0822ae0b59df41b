"""Parse R's serialization format with rdata, adding the object types that rdata lacks."""

import importlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._xdr import ParserXDR

COMPRESSION_MODULES = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd",
}
# Type codes of the serialization format. Fitted models and closures contain these objects.
WEAK_REFERENCE, RAW, PACKAGE, BASE_NAMESPACE, UNBOUND_VALUE = 23, 24, 248, 250, 252
ATTRIBUTES_FLAG = 1 << 9
# Inside byte code, these type codes are not followed by a flags word.
BYTECODE_TYPES = {2, 6, 21, 239, 240, 243, 244}


class ExtendedParser(ParserXDR):
    def parse_R_object(
        self,
        reference_list: list[RObject] | None = None,
        bytecode_rep_list: list[RObject | None] | None = None,
        info_int: int | None = None,
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int not in BYTECODE_TYPES:
            flags = int.from_bytes(self.file.read(4))
            if flags & 0xFF in (WEAK_REFERENCE, RAW, PACKAGE, BASE_NAMESPACE, UNBOUND_VALUE):
                return self._parse_extra_type(flags, references)
            self.file.seek(-4, 1)
        return super().parse_R_object(references, bytecode_rep_list, info_int)

    def _parse_extra_type(self, flags: int, references: list[RObject]) -> RObject:
        node = RObject(RObjectInfo(RObjectType.NILVALUE, False, False, False, 0, 0), None, None)
        type_code = flags & 0xFF
        if type_code == RAW:
            node.info.type = RObjectType.RAW
            node.value = np.frombuffer(self.file.read(self.parse_int()), np.uint8)
        elif type_code == PACKAGE:
            self.parse_int()
            self._parse_vector_value(references)
        if type_code in (PACKAGE, WEAK_REFERENCE):
            references.append(node)
        if flags & ATTRIBUTES_FLAG:
            node.attributes = self.parse_R_object(references)
        return node


def parse_r_file(path: Path, is_workspace: bool) -> RData:
    content = path.read_bytes()
    for signature, module_name in COMPRESSION_MODULES.items():
        if content.startswith(signature):
            content = importlib.import_module(module_name).decompress(content)
            break
    constructors = {
        **DEFAULT_ALTREP_MAP,
        b"compact_intseq": _expand_integer_sequence,
        b"deferred_string": _expand_deferred_strings,
        b"wrap_list": DEFAULT_ALTREP_MAP[b"wrap_real"],
    }
    body = content[len(b"RDX3\n") :] if is_workspace else content
    if body.startswith(b"X\n"):
        return ExtendedParser(
            memoryview(body)[2:], expand_altrep=True, altrep_constructor_dict=constructors
        ).parse_all()
    if not body.startswith((b"A\n", b"A\r\n", b"B\n")):
        raise ValueError(f"it was not written by R's {'save' if is_workspace else 'saveRDS'}().")
    return parse_data(body, extension=".rds", altrep_constructor_dict=constructors)


def _expand_integer_sequence(state: RObject) -> tuple[RObjectInfo, Any]:
    """rdata truncates a descending sequence such as ``5:1``."""
    length, start, step = state.value
    values = (start + step * np.arange(length)).astype(np.int32)
    return replace(state.info, type=RObjectType.INT), values


def _expand_deferred_strings(state: RObject) -> tuple[RObjectInfo, Any]:
    """Expand ``as.character(numbers)``, where rdata formats NA as if it were a number."""
    source, penalty = state.value
    numbers = np.ma.filled(np.ma.asarray(source.value, float), np.nan)
    # R formats 15 significant digits.
    rounded = replace(source, value=[float(f"{number:.15g}") for number in numbers])
    info, strings = DEFAULT_ALTREP_MAP[b"deferred_string"](replace(state, value=(rounded, penalty)))
    for index in np.flatnonzero(np.isnan(numbers)):
        strings[index].value = None
    return info, strings
