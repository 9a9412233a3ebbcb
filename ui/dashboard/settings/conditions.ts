import type { Filter, FilterSpec, Goal } from "../api/types";

/** A goal's filters as the forms hold them. Each is a plain filter, or a choice of several that is kept as it is. */
export const conditionsOf = ({ filters = [] }: Goal) =>
  filters.map(({ any, field = "", op = "", values }): Filter | { any: FilterSpec[] } =>
    any ? { any } : { field, op, values: values?.map(String) },
  );
