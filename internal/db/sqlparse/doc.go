// Package sqlparse reads ClickHouse's SQL. It does so at three depths, and a
// caller takes the cheapest that answers its question:
//
//   - Tokens, and what is built on them, take any SQL. They find a statement's
//     keywords and the table that it changes, and split a script.
//   - Cut and the functions beside it take apart what ClickHouse has printed: types,
//     keys and the definitions of tables.
//   - Parser gives a statement's whole tree. Only it needs an engine.
package sqlparse
