package campaign

// IsRehearsal reports whether the campaign is a temporary one for synthetic students.
func (s *Spec) IsRehearsal() bool { return s.RehearsalKey != "" }

// isForOtherRehearsal reports whether r's token was signed with a rehearsal key other than
// the campaign's. The issuer verified it against a snapshot that may be stale.
func (c *Campaign) isForOtherRehearsal(r Request) bool {
	return r.RehearsalKey != "" && r.RehearsalKey != c.Spec.RehearsalKey
}
