package store

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// createVersion writes an empty database of a schema version, and returns its connection.
func createVersion(t *testing.T, dir string, version int) *conn {
	t.Helper()
	c, err := connect(fileURI(filepath.Join(dir, FileName), "_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)"))
	require.NoError(t, err)
	for v := 1; v <= version; v++ {
		script, err := migrations.ReadFile(fmt.Sprintf("schema/%d.sql", v))
		require.NoError(t, err)
		require.NoError(t, c.transact("BEGIN", func(t *tx) {
			t.script(fmt.Sprintf("%s; PRAGMA user_version = %d; PRAGMA application_id = %d", script, v, applicationID))
		}))
	}
	return c
}

// schemaOf returns the columns of each table in a schema version.
func schemaOf(t *testing.T, version int) map[string][]string {
	t.Helper()
	c, schema := createVersion(t, t.TempDir(), version), map[string][]string{}
	require.NoError(t, c.withoutTx(func(t *tx) {
		for _, table := range column[string](t, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
			AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')`) {
			schema[table] = t.columnsIn("main", table)
		}
	}))
	require.NoError(t, c.close())
	return schema
}

func TestTablesListTheSchemaOfEveryVersion(t *testing.T) {
	current := schemaOf(t, Version)
	var listed []string
	for _, table := range tables {
		listed = append(listed, table.name)
		columns := current[table.name]
		assert.Equal(t, slices.Contains(columns, "account"), table.merge != notPerAccount, "the merge rule of %s", table.name)
		assert.Equal(t, slices.Contains(columns, "channel"), table.forget != notPerChat, "the forget rule of %s", table.name)
	}
	assert.ElementsMatch(t, listed, slices.Collect(maps.Keys(current)))

	for version := 1; version < Version; version++ {
		older := schemaOf(t, version)
		assert.Subset(t, listed, slices.Collect(maps.Keys(older)), "version %d", version)
		for _, table := range tables {
			if table.toMemory != "" {
				assert.Subset(t, current[table.name], older[table.name], "the columns of %s in version %d", table.name, version)
			}
		}
	}
}

// addRow gives a table a row in which every column is n.
func addRow(t *tx, table string, n int) {
	columns := t.columnsIn("main", table)
	t.script(fmt.Sprintf("INSERT INTO %s (%s) VALUES (?1%s)", table, strings.Join(columns, ", "), strings.Repeat(", ?1", len(columns)-1)), n)
}

func countRows(t *testing.T, db *DB, from string) int {
	t.Helper()
	count, err := read(db, func(t *tx) int { return value[int](t, "SELECT count(*) FROM "+from) })
	require.NoError(t, err)
	return count
}

func TestEveryTableOfEveryVersionGoesToMemoryAndBack(t *testing.T) {
	for version := 1; version <= Version; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			db := &DB{options: Options{Dir: t.TempDir(), OnFault: func(error) {}, Notifier: FileNotifier{}}, process: "2"}
			copied := slices.DeleteFunc(slices.Clone(tables), func(tb table) bool { return tb.toMemory == "" })
			disk := createVersion(t, db.options.Dir, version)
			had := map[string]int{}
			require.NoError(t, disk.transact("BEGIN", func(t *tx) {
				for _, table := range copied {
					if len(t.columnsIn("main", table.name)) > 0 {
						addRow(t, table.name, 1)
						had[table.name] = 1
					}
				}
			}))
			require.NoError(t, disk.close())

			require.NoError(t, db.useMemory(errors.New("full")))

			require.False(t, db.fault.permanent)
			for _, table := range copied {
				assert.Equal(t, had[table.name], countRows(t, db, table.name), "%s in memory", table.name)
				require.NoError(t, db.conn.withoutTx(func(t *tx) { addRow(t, table.name, 2) }))
			}

			require.True(t, db.Recover())

			for _, table := range copied {
				if table.toDisk != "" {
					assert.Equal(t, had[table.name]+1, countRows(t, db, table.name), "%s on disk", table.name)
				}
			}
			require.NoError(t, db.Close())
		})
	}
}

func TestMergingAndForgettingReachEveryTable(t *testing.T) {
	db, err := Open(Options{})
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.update(func(t *tx) {
		t.exec("INSERT INTO accounts (id) VALUES (1), (2)")
		for _, table := range tables {
			if table.merge != notPerAccount {
				addRow(t, table.name, 1)
			}
		}
		t.exec("UPDATE sends SET key = NULL")
		(&Log{db, 1}).mergeInto(t, &Log{db, 2})
	}))
	for _, table := range tables {
		if table.merge == moveUnlessPresent || table.merge == moveAndReplace {
			assert.Equal(t, 1, countRows(t, db, table.name+" WHERE account = 2"), table.name)
		}
	}

	finish(t, func() (bool, error) { erased, err := (&Log{db, 2}).Forget("1"); return erased > 0, err })

	for _, table := range tables {
		if table.forget == deleteRows {
			assert.Zero(t, countRows(t, db, table.name), table.name)
		}
	}
}
