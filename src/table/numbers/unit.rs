//! Units of measurement, and currency and percent symbols.

use std::collections::HashMap;
use std::sync::LazyLock;

use self::Quantity::*;
use crate::table::cells::is_missing;

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Length,
    Area,
    Volume,
    Mass,
    Time,
    Speed,
    Frequency,
    Power,
    Energy,
    Voltage,
    Current,
    Resistance,
    Force,
    Pressure,
    Concentration,
    Molarity,
    Bytes,
    BitRate,
    /// Not convertible to any other unit by an unambiguous factor.
    Other,
}

/// The name, quantity and conversion factor of each unit. Factors are integers, so that 100 mm is
/// exactly 10 cm.
#[rustfmt::skip]
const UNITS: &[(&str, Quantity, f64)] = &[
    ("nm", Length, 1.0), ("µm", Length, 1e3), ("mm", Length, 1e6), ("cm", Length, 1e7), ("dm", Length, 1e8),
    ("m", Length, 1e9), ("km", Length, 1e12), ("in", Length, 254e5), ("ft", Length, 3048e5), ("mi", Length, 1_609_344e6),
    ("m²", Area, 1.0), ("ha", Area, 1e4), ("km²", Area, 1e6),
    ("µl", Volume, 1.0), ("ml", Volume, 1e3), ("cl", Volume, 1e4), ("dl", Volume, 1e5), ("l", Volume, 1e6),
    ("ng", Mass, 1.0), ("µg", Mass, 1e3), ("mg", Mass, 1e6), ("g", Mass, 1e9), ("kg", Mass, 1e12), ("t", Mass, 1e15),
    ("oz", Mass, 28_349_523_125.0), ("lb", Mass, 453_592_370_000.0), ("lbs", Mass, 453_592_370_000.0),
    ("ns", Time, 1.0), ("µs", Time, 1e3), ("ms", Time, 1e6), ("s", Time, 1e9), ("sec", Time, 1e9),
    ("min", Time, 6e10), ("h", Time, 36e11), ("days", Time, 864e11),
    ("km/h", Speed, 1e6), ("m/s", Speed, 36e5), ("mph", Speed, 1_609_344.0),
    ("Hz", Frequency, 1.0), ("kHz", Frequency, 1e3), ("MHz", Frequency, 1e6), ("GHz", Frequency, 1e9),
    ("mW", Power, 1.0), ("W", Power, 1e3), ("kW", Power, 1e6), ("MW", Power, 1e9), ("GW", Power, 1e12),
    ("J", Energy, 1.0), ("kJ", Energy, 1e3), ("MJ", Energy, 1e6),
    ("Wh", Energy, 36e2), ("kWh", Energy, 36e5), ("MWh", Energy, 36e8), ("GWh", Energy, 36e11),
    ("µV", Voltage, 1.0), ("mV", Voltage, 1e3), ("V", Voltage, 1e6), ("kV", Voltage, 1e9),
    ("µA", Current, 1.0), ("mA", Current, 1e3), ("A", Current, 1e6), ("kA", Current, 1e9),
    ("mΩ", Resistance, 1.0), ("Ω", Resistance, 1e3), ("kΩ", Resistance, 1e6), ("MΩ", Resistance, 1e9),
    ("N", Force, 1.0), ("kN", Force, 1e3), ("MN", Force, 1e6),
    ("nmol/L", Molarity, 1.0), ("µmol/L", Molarity, 1e3), ("mmol/L", Molarity, 1e6), ("mol/L", Molarity, 1e9),
    ("Pa", Pressure, 1.0), ("hPa", Pressure, 1e2), ("kPa", Pressure, 1e3), ("MPa", Pressure, 1e6),
    ("mbar", Pressure, 1e2), ("bar", Pressure, 1e5),
    ("ng/L", Concentration, 1.0), ("µg/L", Concentration, 1e3), ("mg/L", Concentration, 1e6), ("g/L", Concentration, 1e9),
    ("B", Bytes, 1.0), ("kB", Bytes, 1e3), ("MB", Bytes, 1e6), ("GB", Bytes, 1e9), ("TB", Bytes, 1e12),
    ("KiB", Bytes, 1024.0), ("MiB", Bytes, 1_048_576.0), ("GiB", Bytes, 1_073_741_824.0), ("TiB", Bytes, 1_099_511_627_776.0),
    ("bps", BitRate, 1.0), ("kbps", BitRate, 1e3), ("Mbps", BitRate, 1e6), ("Gbps", BitRate, 1e9),
    ("years", Other, 1.0), ("°", Other, 1.0), ("°C", Other, 1.0), ("°F", Other, 1.0), ("K", Other, 1.0),
    ("hp", Other, 1.0), ("ppm", Other, 1.0), ("mmHg", Other, 1.0), ("bpm", Other, 1.0), ("kcal", Other, 1.0),
    ("mAh", Other, 1.0), ("USD", Other, 1.0), ("EUR", Other, 1.0),
];

/// Pairs of an alias and its canonical unit name. The Greek letter mu differs from the micro sign.
#[rustfmt::skip]
const UNIT_ALIASES: &[(&str, &str)] = &[
    ("um", "µm"), ("μm", "µm"), ("ug", "µg"), ("μg", "µg"), ("mcg", "µg"), ("us", "µs"), ("μs", "µs"),
    ("ul", "µl"), ("µL", "µl"), ("uL", "µl"), ("mL", "ml"), ("cL", "cl"), ("dL", "dl"), ("L", "l"),
    ("Kg", "kg"), ("KG", "kg"), ("Km", "km"), ("KM", "km"), ("KB", "kB"), ("Kbps", "kbps"), ("bytes", "B"),
    ("uV", "µV"), ("uA", "µA"), ("ug/L", "µg/L"), ("μg/L", "µg/L"), ("ug/l", "µg/L"), ("µg/l", "µg/L"),
    ("kgs", "kg"), ("gm", "g"), ("umol/L", "µmol/L"), ("μmol/L", "µmol/L"), ("mmol/l", "mmol/L"),
    ("mg/l", "mg/L"), ("g/l", "g/L"), ("hr", "h"), ("hrs", "h"), ("hours", "h"), ("mins", "min"), ("day", "days"),
];

/// Further units that are recognised only in a header's line of units.
#[rustfmt::skip]
const HEADER_ONLY_UNITS: &[&str] = &[
    "c", "f", "deg", "degc", "degf", "deg c", "deg f", "degrees", "celsius", "percent", "pct", "ppb", "psi", "rpm",
    "db", "lux", "m2", "m3", "cm2", "mm2", "kn", "knots", "volts", "meters", "metres", "grams", "seconds",
    "minutes", "count", "unitless",
];

/// Pairs of an alias and its canonical symbol. The single bytes are from Windows code pages.
#[rustfmt::skip]
pub(crate) const SYMBOLS: &[(&[u8], &str)] = &[
    (b"%", "%"), ("‰".as_bytes(), "‰"),
    (b"US$", "$"), (b"R$", "R$"), (b"C$", "C$"), (b"A$", "A$"), (b"$", "$"), (b"USD", "$"),
    ("€".as_bytes(), "€"), (b"EUR", "€"), ("£".as_bytes(), "£"), (b"GBP", "£"), ("¥".as_bytes(), "¥"),
    ("₹".as_bytes(), "₹"), ("₩".as_bytes(), "₩"), ("₽".as_bytes(), "₽"), ("₺".as_bytes(), "₺"),
    ("zł".as_bytes(), "zł"), (b"PLN", "zł"), ("Kč".as_bytes(), "Kč"), (b"kr.", "kr"), (b"kr", "kr"), (b"CHF", "CHF"),
    (b"\x80", "€"), (b"\xa3", "£"), (b"\xa5", "¥"), (b"z\xb3", "zł"), (b"K\xe8", "Kč"),
];

/// Whether some symbol starts or ends with each byte. It lets most text skip the search of
/// [`SYMBOLS`].
static IS_SYMBOL_EDGE_BYTE: LazyLock<[bool; 256]> = LazyLock::new(|| {
    let mut is_edge = [false; 256];
    for (alias, _) in SYMBOLS {
        is_edge[usize::from(alias[0])] = true;
        is_edge[usize::from(alias[alias.len() - 1])] = true;
    }
    is_edge
});

/// Strips a leading or else a trailing symbol, and returns the rest of the cell and the canonical
/// symbol.
pub(crate) fn split_symbol(cell: &[u8]) -> Option<(&[u8], &'static str)> {
    let is_edge = |byte: &u8| IS_SYMBOL_EDGE_BYTE[usize::from(*byte)];
    if !is_edge(cell.first()?) && !is_edge(cell.last()?) {
        return None;
    }
    let match_prefix = |&(alias, symbol): &(&[u8], _)| Some((cell.strip_prefix(alias)?, symbol));
    let match_suffix = |&(alias, symbol): &(&[u8], _)| Some((cell.strip_suffix(alias)?, symbol));
    SYMBOLS
        .iter()
        .find_map(match_prefix)
        .or_else(|| SYMBOLS.iter().find_map(match_suffix))
}

/// Returns the canonical name of the unit written as `text`.
pub(super) fn find_unit(text: &[u8]) -> Option<&'static str> {
    static UNIT_BY_ALIAS: LazyLock<HashMap<&[u8], &str>> = LazyLock::new(|| {
        let all = list_unit_names()
            .map(|name| (name, name))
            .chain(UNIT_ALIASES.iter().copied());
        all.map(|(alias, name)| (alias.as_bytes(), name)).collect()
    });
    UNIT_BY_ALIAS.get(text).copied()
}

/// Removes one enclosing pair of round or square brackets, and the white space just inside them.
pub(crate) fn strip_brackets(cell: &[u8]) -> &[u8] {
    match cell {
        [b'(', inner @ .., b')'] | [b'[', inner @ .., b']'] => inner.trim_ascii(),
        _ => cell,
    }
}

/// Whether a header cell looks like a unit, known or not.
pub(crate) fn is_unit_like(cell: &[u8]) -> bool {
    /// As long as `µmol/m²/s`.
    const MAX_COMPOUND_UNIT_BYTES: usize = 14;
    let text = String::from_utf8_lossy(cell).to_lowercase();
    let is_compound = cell.len() <= MAX_COMPOUND_UNIT_BYTES
        && text.contains(['/', '°', '^', '²', '³', 'µ', '%'])
        && !is_missing(cell);
    is_compound
        || strip_brackets(cell) != cell
        || find_unit(cell).is_some()
        || HEADER_ONLY_UNITS.contains(&&*text)
        || SYMBOLS.iter().any(|(alias, _)| *alias == cell)
}

pub(crate) fn list_unit_names() -> impl Iterator<Item = &'static str> {
    UNITS.iter().map(|(name, ..)| *name)
}

/// Converts `value` between units. Returns `None` unless both measure the same quantity.
pub(crate) fn convert_unit(value: f64, from: &str, to: &str) -> Option<f64> {
    if from == to {
        return Some(value);
    }
    let find = |requested: &str| UNITS.iter().find(|(name, ..)| *name == requested);
    let (_, from_quantity, from_factor) = find(from)?;
    let (_, to_quantity, to_factor) = find(to)?;
    (from_quantity == to_quantity && *from_quantity != Other)
        .then(|| value * from_factor / to_factor)
}
