"""The `integer`, `number` and `decimal` normalizers."""

from functools import partial

import polars as pl

from ratchet.adapters.normalizers.number_fitting import fit
from ratchet.adapters.normalizers.number_options import NumberOptions, check
from ratchet.adapters.rules.normalizer import CellParser, Normalizer
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.amounts import NumberFormat
from ratchet.adapters.values.cells import in_small_batches
from ratchet.adapters.values.decimals import decimal_type
from ratchet.adapters.values.units import conversion
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files


def build_integer(rule: NumberOptions, field: FieldSpec, files: Files) -> CellParser:
    number_format = _number_format(rule, field)
    return CellParser(pl.Int64(), in_small_batches(number_format.integers), number_format.integer_column_parser())


def build_number(rule: NumberOptions, field: FieldSpec, files: Files) -> CellParser:
    if "number" not in field.types and "integer" in field.types:
        return build_integer(rule, field, files)
    number_format = _number_format(rule, field)
    return CellParser(pl.Float64(), in_small_batches(number_format.floats), number_format.float_column_parser())


def build_decimal(rule: NumberOptions, field: FieldSpec, files: Files) -> CellParser:
    if "string" not in field.types and "integer" in field.types:
        wanted = "number" if "number" in field.types else "integer"
        raise InputError(
            f"The decimal normalizer cannot fill {field.name}: it writes a string in JSON, "
            f"and the schema's type is {wanted}.",
            f'use normalizer = "{wanted}", or give the field "type": "string" and "format": "decimal"',
        )
    dtype = decimal_type(field)
    number_format = _number_format(rule, field)
    parse = in_small_batches(partial(number_format.exact_decimals, dtype))
    return CellParser(dtype, parse, number_format.decimal_column_parser(dtype))


def _number_format(rule: NumberOptions, field: FieldSpec) -> NumberFormat:
    if rule.unit and rule.to_unit and not conversion(rule.unit, rule.to_unit):
        raise InputError(
            f"{field.name}: {rule.unit!r} cannot be converted to {rule.to_unit!r}.",
            "name two units of the same quantity, such as ft and m",
        )
    options = rule.model_dump(include=set(NUMBER.own_options))
    options["decimal"] = rule.decimal or "."
    return NumberFormat(**options)


INTEGER = Normalizer(
    description="A whole number, with all its digits: `97.0` is 97 and `97.5` fails",
    options=NumberOptions,
    build=build_integer,
    fit=fit,
    check=check,
)
NUMBER: Normalizer[NumberOptions] = Normalizer(
    description="A finite number: `1,234.5`, `1'234.5`, `(45.10)`, `45.10-`, `1e-3`",
    options=NumberOptions,
    build=build_number,
    fit=fit,
    check=check,
)
DECIMAL = Normalizer(
    description="An exact number, read as `number` reads it: a string in JSON, DECIMAL in Parquet",
    options=NumberOptions,
    build=build_decimal,
    fit=fit,
    check=check,
)
