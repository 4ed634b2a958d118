package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/importer/table"
)

func TestParseSplitsAtTheHeaderAndKeepsLineNumbers(t *testing.T) {
	file, err := table.Parse([]byte("sep=;\r\nCodes\r\nnote;Coupon Code\r\n\"a\r\n\"\"b\"\"\" ; =\"007\"\r\n;\r\nnote;coupon_code\r\nc\r\n"), "", "couponcode")
	require.NoError(t, err)
	assert.Equal(t, table.Table{
		Titles:      []table.Row{{Line: 2, Cells: []string{"Codes"}}},
		Header:      table.Row{Line: 3, Cells: []string{"note", "Coupon Code"}},
		Rows:        []table.Row{{Line: 4, Cells: []string{"a\n\"b\"", "007"}}, {Line: 8, Cells: []string{"c"}}},
		ColumnIndex: 1,
	}, file)
}

func TestParseReturnsEveryRowIfTheColumnIsAbsent(t *testing.T) {
	file, err := table.Parse([]byte("a|b\n\nc"), "", "code")
	require.NoError(t, err)
	assert.Equal(t, table.Table{Rows: []table.Row{{Line: 1, Cells: []string{"a|b"}}, {Line: 3, Cells: []string{"c"}}}}, file)
}
