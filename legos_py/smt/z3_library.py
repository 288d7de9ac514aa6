"""The few functions of Z3's C API that we call, from the library that the z3-solver package ships.

Its Python layer declares some 800 functions on import, which takes longer than a small check does.
"""

from __future__ import annotations

import ctypes
import os
import sys
from importlib.util import find_spec
from typing import Any

TRUE, UNKNOWN = 1, 0

_TYPES: dict[str, Any] = {
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
    "u": ctypes.c_uint,
    "i": ctypes.c_int,
    "b": ctypes.c_bool,
    "d": ctypes.c_double,
    "-": None,
}
# The result's type and then the arguments', as in z3_api.h.
_SIGNATURES = {
    "p": "mk_config",
    "-p": "del_config del_context",
    "pp": "mk_context mk_simple_solver mk_solver mk_params mk_bool_sort mk_int_sort mk_real_sort",
    "ip": "get_error_code",
    "spi": "get_error_msg",
    "-pp": "set_error_handler solver_inc_ref solver_dec_ref solver_interrupt params_inc_ref params_dec_ref"
    " model_inc_ref model_dec_ref stats_inc_ref stats_dec_ref ast_vector_inc_ref ast_vector_dec_ref",
    "ppp": "solver_get_model solver_get_statistics solver_get_unsat_core",
    "spp": "solver_get_reason_unknown get_numeral_string",
    "upp": "stats_size ast_vector_size",
    "ipp": "get_bool_value",
    "bpp": "is_algebraic_number",
    "pps": "mk_string_symbol",
    "-pps": "solver_from_string",
    "-ppp": "solver_set_params",
    "-pppb": "params_set_bool",
    "-pppu": "params_set_uint",
    "pppp": "model_get_const_interp",
    "pppu": "ast_vector_get",
    "sppu": "stats_get_key",
    "bppu": "stats_is_uint",
    "uppu": "stats_get_uint_value",
    "dppu": "stats_get_double_value",
    "ippup": "solver_check_assumptions",
    "pppup": "mk_app",
    "pppupp": "mk_func_decl",
}


def _load() -> ctypes.CDLL:
    package = find_spec("z3")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("the package z3-solver is not installed")
    extension = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    library = ctypes.CDLL(os.path.join(os.path.dirname(package.origin), "lib", f"libz3.{extension}"))
    for signature, names in _SIGNATURES.items():
        for name in names.split():
            function = getattr(library, f"Z3_{name}")
            function.restype, *arguments = [_TYPES[letter] for letter in signature]
            function.argtypes = arguments
    return library


z3 = _load()


class Z3Error(Exception):
    pass


def raise_error(context: int) -> None:
    """Raise the error of the context's last call, if it had one."""
    if code := z3.Z3_get_error_code(context):
        raise Z3Error(z3.Z3_get_error_msg(context, code).decode())
