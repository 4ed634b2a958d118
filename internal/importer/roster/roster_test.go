package roster_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/importer/roster"
)

func assertStudents(t *testing.T, file string, options roster.Options, expected ...string) {
	t.Helper()
	got, err := roster.Parse([]byte(file), options)
	if err != nil || !slices.Equal(got.Students, expected) {
		t.Errorf("with %+v: got %+v, %v; expected %q", options, got, err, expected)
	}
}

func TestTablesGiveTheSameStudentsHoweverTheyAreSaved(t *testing.T) {
	for name, file := range map[string]string{
		"plain":                  "name,student_id\nKim,00456\nLee,00123\nKim,00456\n",
		"BOM and CRLF":           "\ufeffstudent_id,name\r\n00123,Kim\r\n00456,Lee\r\n",
		"CR":                     "student_id,name\r00123,Kim\r00456,Lee",
		"semicolons and commas":  "name;student_id\nKim, M, Jr;00123\nLee, J;00456\n",
		"tabs and an empty cell": "name\tnote\tstudent_id\n\"Kim\"\t\t00123\nLee\t\t00456\n",
		"sep line":               "sep=;\nname;student_id\nKim;00123\nLee;00456\n",
		"blank rows":             "\n,,,\nname,student_id\nKim,00123\n , \nLee,00456\n,,,\n",
		"titles":                 "CS101, spring, 2027\nBy;a@example.edu\n\nname;student_id\nKim;00123\nLee;00456\n",
		"title like the header":  "Student ID\nname,student_id\nKim,00123\nLee,00456\n",
		"stray spaces":           "name, student_id \nKim,\u00a000123\u3000\nLee,\u200b00456 \n",
		"tabs as padding":        "name,\tstudent_id\nKim,\t00123\nLee,\t00456\n",
		"header spelling":        "Name,STUDENT-Id\nKim,00123\nLee,00456\n",
		"quotes":                 "\"name\",\"Student\nID\"\n\"Kim, \"\"M\"\"\" , \"00123\" \nLee \"J\",\"00456\"",
		"trailing delimiters":    "name,student_id\nKim,00123,,\nLee,00456,\n",
		"joined files":           "student_id,name\n00123,Kim\n\ufeffStudent ID,name\n00456,Lee\n",
		"Excel's text marks":     "name,student_id\nKim,=\"00123\"\nLee,'00456\nKim,\"=\"\"00123\"\"\"\n",
		"psql":                   " name | student_id\n------+-----\n Kim | 00123\n Lee | 00456\n(2 rows)\n",
		"mysql":                  "+--+--+\n| name | student_id |\n+--+--+\n| Kim | 00123 |\n| Lee | 00456 |\n+--+--+\n2 rows in set (0.00 sec)\n",
		"Markdown":               "| name | student_id |\n|:--|--:|\n| Kim | 00123 |\n| Lee | 00456 |\n",
		"sqlcmd":                 "name,student_id\n----,-----\nKim,00123\nLee,00456\n\n(2 rows affected)\n",
		"total under the names":  "name,student_id\nKim,00123\nLee,00456\nTotal,2\n",
		"total under the ids":    "student_id,name\n00123,Kim\n00456,Lee\n합계,2명\n",
		"total without an id":    "name,student_id,credits\nKim,00123,3\nLee,00456,3\nTotal,,6\n",
	} {
		t.Run(name, func(t *testing.T) { assertStudents(t, file, roster.Options{Column: "student_id"}, "00123", "00456") })
	}
}

func TestOneColumnReadsTheSameWithOrWithoutItsName(t *testing.T) {
	for name, file := range map[string]string{
		"bare":                "00456\n00123",
		"trailing delimiters": "00123;;\n;;\n00456;;\n",
		"empty first column":  ",00123\n,00456\n",
		"header":              "Student ID\n00123\n00456\n",
		"titles":              "CS101\nSeminar, spring\n\nstudent_id\n00123\nstudent_id\n00456\n",
		"total":               "00123\n00456\nTotal: 2\n",
		"Korean total":        "00123\n00456\n총2명\n",
		"Ctrl-Z":              "00123\r\n00456\r\n\x1a",
	} {
		t.Run(name, func(t *testing.T) {
			assertStudents(t, file, roster.Options{}, "00123", "00456")
			assertStudents(t, file, roster.Options{Column: "student_id"}, "00123", "00456")
		})
	}
}

func TestOnlyHeadersAndTitlesAreLeftOut(t *testing.T) {
	assertStudents(t, "bob\nAlice\nalice\n", roster.Options{}, "Alice", "alice", "bob")
	assertStudents(t, "username\nbob\ntotal3\n", roster.Options{}, "bob", "total3")
	assertStudents(t, "Spring 2027 seminar\n12e345\n2027.15\n", roster.Options{}, "12e345", "2027.15")
	assertStudents(t, "student,role\ns1,student\n", roster.Options{Column: "student"}, "s1")
	assertStudents(t, "sid\ntom\n", roster.Options{Column: "sid"}, "tom")
	assertStudents(t, "sid\n101\n", roster.Options{}, "101")
	assertStudents(t, "sub\nauth0|5f7c\nauth0|6a8d\n", roster.Options{Column: "sub"}, "auth0|5f7c", "auth0|6a8d")
	assertStudents(t, "\"Ames, Ana\" <a@example.edu>;\nmailto:b@example.edu\n", roster.Options{}, "a@example.edu", "b@example.edu")
	assertStudents(t, "dn\n\"cn=a, o=x\"\n", roster.Options{Column: "dn"}, "cn=a, o=x")
}

func TestEncodings(t *testing.T) {
	for _, c := range []struct{ file, encoding string }{
		{"\xc7\xd0\xb9\xf8\n01\n", "euc-kr"},
		{"\xc7\xd0\xb9\xf8\n01\n", "CP949"},
		{"\ufeff학번\n01\n", "euc-kr"},
		{"\xff\xfe\x59\xd5\x88\xbc\n\x000\x001\x00", ""},
		{"\xfe\xff\xd5\x59\xbc\x88\x00\n\x000\x001", "euc-kr"},
		{"\u1112\u1161\u11a8\u1107\u1165\u11ab\n01\n", ""},
	} {
		assertStudents(t, c.file, roster.Options{Column: "학번", Encoding: c.encoding}, "01")
	}
	if _, err := roster.Parse([]byte("1"), roster.Options{Encoding: "korean-excel"}); err == nil {
		t.Error("an unknown encoding was accepted")
	}
}

func TestRefusalsNameLineAndCauseButNobody(t *testing.T) {
	for name, c := range map[string]struct{ file, column, expected string }{
		"too large":             {strings.Repeat("1\n", 1<<19+1), "", "larger than 1 MiB"},
		"empty":                 {" \n,,\n", "", "no students"},
		"only a header":         {"id,name\n", "id", "no students"},
		"only a usual header":   {"학번\n", "", "no students"},
		"workbook":              {"PK\x03\x04\x14\x00", "", ".xlsx"},
		"wrong encoding":        {"id,name\r\n1,\xb1\xe8\r\n", "id", "line 2: has bytes that are not valid text; set encoding"},
		"bad bytes after a BOM": {"\ufeffid\n\xb1\n", "id", "line 2: has bytes"},
		"UTF-16 without BOM":    {"1\x00\n\x00", "", "line 1: has NUL"},
		"several columns":       {"id,name\n1,Kim\n", "", "line 1: has several columns"},
		"ragged columns":        {"id,name\n1,Kim\n22\n", "", "line 1: has several columns"},
		"missing column":        {"Class list\nno,name\n1,Kim\n", "id", `line 2: column "id" is not`},
		"another single column": {"email\nKim@example.edu\n", "id", `line 1: column "id" is not`},
		"column twice":          {"id,ID\n1,2\n", "id", `line 1: column "id" is there twice`},
		"exponent":              {"sep=;\nid\n2.027E+07\n", "id", `line 3: id "2.027E+07" was reformatted`},
		"thousands":             {"\"20,270,001\"\n5\n", "", `line 1: id "20,270,001" was reformatted`},
		"spaced thousands":      {"20 270 001\n5\n", "", "was reformatted"},
		"decimal":               {"id\n20270001.0\n", "id", "line 2: id"},
		"failed formula":        {"id\n#REF!\n", "id", "line 2: is not an id"},
		"full-width digits":     {"id\n１２\n", "id", "line 2: is not an id"},
		"long id":               {"id\n" + strings.Repeat("Kim", 99), "id", "line 2: is not an id"},
		"shifted cells":         {"name,id\nLee,Kim,1\n", "id", "line 2: has more cells"},
		"unclosed quote":        {"id,name\n1,\"Kim\n2,Lee\n", "id", "line 2: a quote opens"},
		"quote closed too late": {"id,name\n1,\"Kim\n2,\"Lee\"\n", "id", "line 2: a quote opens"},
		"unknown header":        {"Kennung\n1\n2\n", "", "line 1: may be a title"},
		"course code on top":    {"CS101\n1\n2\n", "", "line 1: may be a title"},
		"foreign header":        {"수강생\nkim\nlee\n", "", "line 1: may be a title"},
		"header or user name":   {"sid\ntom\nann\n", "", "line 1: may be a title"},
		"unfamiliar header":     {"handle\nminsu\n", "", "line 1: may be a title"},
		"ids with names":        {"id\n20270001 Kim\n20270002 Lee\n", "id", "line 2: is not an id"},
		"mixed ids with names":  {"id\ns2027001 Kim\ns2027002 Lee\n", "id", "line 2: is not an id"},
		"joined by a slash":     {"20270001/Kim\n20270002/Lee\n", "", "line 1: is not an id"},
		"names only":            {"Kim M\nLee J\n", "", "line 1: is not an id"},
		"masked ids":            {"id\n2027****\n", "id", "line 2: is not an id"},
		"pipes without column":  {"sid|name\ntom|Kim\n", "", "line 1: has several columns"},
		"table with a footer":   {"20270001,Kim\n20270002,Lee\n2\n", "", "has several columns"},
		"SQL statements":        {"INSERT INTO s VALUES\n('20270001'),\n('20270002');\n", "", "is not an id"},
		"JSON":                  {"{\"id\":1}\n{\"id\":2}\n", "", "is not an id"},
		"XML":                   {"<id>1</id>\n<id>2</id>\n", "", "is not an id"},
		"user called user":      {"Kim\nuser\nlee\n", "", "line 2: may be a title"},
		"student above header":  {"101,Kim\nid,name\n102,Lee\n", "id", "line 1: looks like a student"},
		"reordered header":      {"id,name\n1,Lee\nname,id\nKim,2\n", "id", "line 3: repeats the header"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := roster.Parse([]byte(c.file), roster.Options{Column: c.column})
			ids := result.Students
			if err == nil || ids != nil {
				t.Fatalf("got %q, %v; expected only an error", ids, err)
			}
			if got := err.Error(); !strings.Contains(got, c.expected) || strings.Contains(got, "Kim") || len(got) > 160 {
				t.Errorf("got %q; expected %q, short and without names", got, c.expected)
			}
		})
	}
}

func TestAFullConfigMap(t *testing.T) {
	expected := make([]string, 100_000)
	for i := range expected {
		expected[i] = fmt.Sprintf("%08d", i)
	}
	got, err := roster.Parse([]byte("id\r\n"+strings.Join(expected, "\r\n")), roster.Options{})
	if err != nil || !slices.Equal(got.Students, expected) {
		t.Errorf("got %d ids, %v", len(got.Students), err)
	}
}

// A panic here would stop the controller for every campaign.
func FuzzParseGivesUsableIDsOrAnError(f *testing.F) {
	f.Add("sep=;\nTitle\nid;name\n=\"01\"; \"Kim\" \nTotal;1\n", "id")
	f.Add("Class list\nid\n'1\n2,\n", "")
	f.Fuzz(func(t *testing.T, file, column string) {
		result, err := roster.Parse([]byte(file), roster.Options{Column: column})
		ids := result.Students
		if (err == nil) == (len(ids) == 0) {
			t.Fatalf("got %q, %v", ids, err)
		}
		for _, id := range ids {
			if campaign.CheckStudent(id) != nil || id != strings.TrimSpace(id) {
				t.Errorf("got unusable id %q", id)
			}
		}
	})
}

func TestExports(t *testing.T) {
	manifest, err := os.ReadFile("testdata/expected.json")
	require.NoError(t, err)
	var cases map[string]struct {
		Column    string
		Students  []string
		MayRefuse bool
	}
	require.NoError(t, json.Unmarshal(manifest, &cases))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join("testdata", name))
			require.NoError(t, err)
			result, err := roster.Parse(data, roster.Options{Column: c.Column})
			if err != nil && c.MayRefuse {
				assert.ErrorContains(t, err, "line 1: ")
				return
			}
			require.NoError(t, err)
			assert.ElementsMatch(t, c.Students, result.Students)
		})
	}
}

func TestSkippedAndSuspectRowsAreReported(t *testing.T) {
	const noID, total = "skipped, it has no id", "skipped, it is a total"
	for name, c := range map[string]struct {
		file, column, students string
		line                   int
		message                string
	}{
		"empty id":               {"name,id\n\"Kim\nM\",1\nKim,\n", "id", "1", 4, noID},
		"null":                   {"id\n101\nNULL\n102\n", "id", "101 102", 3, noID},
		"note":                   {"id\n1\nPrinted by Kim\n", "id", "1", 3, noID},
		"commented-out id":       {"101\n#102\n103\n", "", "101 103", 2, noID},
		"id with a note":         {"101 Kim\n102\n103\n", "", "102 103", 1, noID},
		"subtotal":               {"name,id\nKim,101\nSubtotal,1\nLee,102\n", "id", "101 102", 3, total},
		"unlabelled subtotal":    {"dept,id,name\nCS,20270001,Kim\nCS,1,\nEE,20270002,Lee\n", "id", "20270001 20270002", 3, total},
		"sum of the ids":         {"name,id\nKim,101\nLee,102\nTotal,203\n", "id", "101 102", 4, total},
		"count like the ids":     {"name,id\nKim,7\nLee,8\nTotal,2\n", "id", "7 8", 4, total},
		"count without a label":  {"name,id\nKim,7\nLee,8\n,2\n", "id", "7 8", 4, total},
		"bare count":             {"20270001\n20270002\n2\n", "", "20270001 20270002", 3, total},
		"unknown label":          {"name,id\nKim,101\nLee,102\nYhteensä,2\n", "id", "101 102", 4, total},
		"label in the id column": {"id,name\n101,Kim\n102,Lee\nYhteensä,2\n", "id", "101 102", 4, total},
		"count under user names": {"name,id\nKim,kim\nLee,lee\nSum,2\n", "id", "kim lee", 4, total},
		"count that is off":      {"name,id\nKim,20270001\nLee,20270002\nAll sections,45\n", "id", "20270001 20270002", 4, total},
		"second header":          {"학번,성명\nStudentID,Name\n101,Kim\n", "학번", "101", 2, noID},
		"title of several cells": {"CS101, spring, 2027\n101\n102\n", "", "101 102", 1, noID},
		"lost zero and no name":  {"id,name\n0123,Kim\n0456,Lee\n789,\n", "id", "0123 0456 789", 4, "admitted, but its id is shorter"},
		"footer":                 {"id\n1\n2\nEnd\n", "id", "1 2", 4, total},
		"print date":             {"id\n20270001\n20270002\n2027-01-04\n", "id", "20270001 20270002", 4, total},
		"lost zero":              {"id\n0123\n0456\n789\n", "id", "0123 0456 789", 4, "admitted, but its id is shorter"},
		"other domain":           {"a@example.edu\nb@exmaple.edu\nc@example.edu\n", "", "a@example.edu b@exmaple.edu c@example.edu", 2, "admitted, but its id is unlike"},
		"small ids":              {"id\n1\n3\n2\n", "id", "1 2 3", 4, "admitted, but its id equals"},
		"user names only":        {"kim\nlee\n", "", "kim lee", 1, "admitted, but it may be a header"},
		"spaced ids":             {"id\nKim M\nLee J\n", "id", "Kim M Lee J", 2, "admitted, but most ids contain spaces"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := roster.Parse([]byte(c.file), roster.Options{Column: c.column})
			require.NoError(t, err)
			assert.Equal(t, c.students, strings.Join(result.Students, " "))
			require.Len(t, result.Warnings, 1)
			assert.Contains(t, result.Warnings[0], fmt.Sprintf("line %d: %s", c.line, c.message))
			assert.NotContains(t, result.Warnings[0], "Kim")
			assert.Equal(t, strings.Count(c.message, "skipped"), result.SkippedRowCount)
		})
	}
}

func TestWarningsAreLimitedButAllSkippedRowsCount(t *testing.T) {
	result, err := roster.Parse([]byte("id,name\n101,Kim\n"+strings.Repeat(",Lee\n", 12)), roster.Options{Column: "id"})
	require.NoError(t, err)
	assert.Equal(t, 12, result.SkippedRowCount)
	require.Len(t, result.Warnings, 10)
	assert.Equal(t, "line 12: skipped, it has no id", result.Warnings[9])
}

func TestCountIsSkippedAmongIDsOfItsLength(t *testing.T) {
	var file strings.Builder
	for id := 500; id < 620; id++ {
		fmt.Fprintln(&file, id)
	}
	result, err := roster.Parse([]byte(file.String()+"120\n"), roster.Options{})
	require.NoError(t, err)
	assert.Len(t, result.Students, 120)
	assert.Equal(t, []string{"line 121: skipped, it is a total or a footer"}, result.Warnings)
}

func TestSerialIDsAreNotTotals(t *testing.T) {
	var file strings.Builder
	for id := 300; id > 0; id-- {
		fmt.Fprintf(&file, "%d,%s\n", id, strings.Repeat("x", id%2))
	}
	result, err := roster.Parse([]byte("id,note\n"+file.String()), roster.Options{Column: "id"})
	require.NoError(t, err)
	assert.Len(t, result.Students, 300)
}
