import { expect, test } from "vitest";
import { errorQuantile, PastErrors } from "../../models/past-errors.ts";

test("a quantile comes from the errors that were made", () => {
  const errors = new PastErrors(Infinity);
  for (let index = 0; index <= 1000; index++) errors.add(index / 100 - 5, 0);
  expect(errorQuantile(errors.like(0), 0.5)).toBe(0);
  expect(errorQuantile(errors.like(0), 0.9) / 4).toBeCloseTo(1, 1);
});

test("errors from like situations count most, and others fill in", () => {
  const errors = new PastErrors(Infinity);
  for (let index = 0; index < 100; index++) errors.add(1, 0);
  expect(errorQuantile(errors.like(1), 0.95)).toBeCloseTo(1, 1);
  for (let index = 0; index < 100; index++) errors.add(10, 1);
  expect(errorQuantile(errors.like(0), 0.95)).toBeCloseTo(1, 1);
  expect(errorQuantile(errors.like(1), 0.95) / 10).toBeCloseTo(1, 1);
});

test("old errors fade", () => {
  const errors = new PastErrors(100);
  for (let index = 0; index < 1000; index++) errors.add(index < 500 ? 10 : 1, 0);
  expect(errorQuantile(errors.like(0), 0.95)).toBeCloseTo(1, 1);
});
