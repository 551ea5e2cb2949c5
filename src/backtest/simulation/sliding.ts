/** Gives the largest of the last `length` values that it was called with, in constant time on average. */
export function slidingMaximum(length: number): (value: number) => number {
  const values: number[] = [];
  const expiries: number[] = [];
  let count = 0;
  return (value) => {
    while (values.length > 0 && values[values.length - 1]! <= value) {
      values.pop();
      expiries.pop();
    }
    values.push(value);
    expiries.push(count + length);
    if (expiries[0]! <= count++) {
      values.shift();
      expiries.shift();
    }
    return values[0]!;
  };
}
