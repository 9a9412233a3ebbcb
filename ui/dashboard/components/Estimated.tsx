const WHY = "There is too much data to count these exactly in good time. They are usually within 1%.";

/** Says what the sign before an estimate means. */
export const Estimated = () => (
  <span class="estimated" title={WHY}>
    ≈ estimated
  </span>
);
