// A sample is stored as a whole number that counts through the decimals with a given number of significant digits.
// Neighbouring samples have close numbers, so their differences compress well.

/** Significant digits. Samples are rounded when they are read, so that a stored one equals one that is read again. */
export const STEP_DIGITS = 4;
export const MINUTE_DIGITS = 3;

export const BYTES_PER_SAMPLE = 3;
const [UNKNOWN, ZERO, FIRST_NUMBER] = [0, 1, 2];
/** Samples lie between 1e-18 and 1e18. */
const MAX_EXPONENT = 18;
/** Powers of ten up to 1e22 are exact. */
const POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

function timesPowerOfTen(value: number, exponent: number): number {
  return exponent < 0 ? value / POWERS[-exponent]! : value * POWERS[exponent]!;
}

function encode(value: number, digits: number): number {
  if (Number.isNaN(value)) return UNKNOWN;
  const exponent = Math.floor(Math.log10(Math.min(value, POWERS[MAX_EXPONENT]!)));
  if (!(exponent >= -MAX_EXPONENT)) return ZERO;
  const lowest = POWERS[digits - 1]!;
  const mantissa = Math.min(10 * lowest, Math.round(timesPowerOfTen(value, digits - 1 - exponent)));
  return FIRST_NUMBER + (exponent + MAX_EXPONENT) * 9 * lowest + mantissa - lowest;
}

function decode(code: number, digits: number): number {
  if (code < FIRST_NUMBER) return code === ZERO ? 0 : NaN;
  const lowest = POWERS[digits - 1]!;
  const decade = Math.floor((code - FIRST_NUMBER) / (9 * lowest));
  const mantissa = lowest + code - FIRST_NUMBER - decade * 9 * lowest;
  return timesPowerOfTen(mantissa, decade - MAX_EXPONENT - digits + 1);
}

export function roundSample(value: number, digits: number): number {
  return decode(encode(value, digits), digits);
}

/** Differences in zigzag encoding: first all their low bytes, then the middle ones, then the high ones. */
export function packColumn(values: Float64Array, digits: number): Uint8Array {
  const { length } = values;
  const bytes = new Uint8Array(length * BYTES_PER_SAMPLE);
  let previous = 0;
  for (let index = 0; index < length; index++) {
    const difference = encode(values[index]!, digits) - previous;
    const zigzag = (difference << 1) ^ (difference >> 31);
    bytes[index] = zigzag;
    bytes[length + index] = zigzag >> 8;
    bytes[2 * length + index] = zigzag >> 16;
    previous += difference;
  }
  return bytes;
}

/** Fills `values` from what `packColumn` made of as many samples. */
export function unpackColumn(bytes: Uint8Array, digits: number, values: Float64Array): void {
  const { length } = values;
  let code = 0;
  for (let index = 0; index < length; index++) {
    const zigzag = bytes[index]! | (bytes[length + index]! << 8) | (bytes[2 * length + index]! << 16);
    code += (zigzag >> 1) ^ -(zigzag & 1);
    values[index] = decode(code, digits);
  }
}
