# The spec of each campaign, by name. scenario.go says what happens in it.
seats: {title: Seats, capacity: 4, listed: true, opensAt: "2020-03-02T10:00:00+09:00", closesAt: "2099-03-02T18:00:00+09:00"}
pools:
  capacity: 3
  waitlist: {size: 10}
  eligibility: {groups: [students]}
  pools: [{name: seniors, groups: [year-4], reserved: 1}]
enrolled: {capacity: 1, waitlist: {size: 10}}
no-pools: {capacity: 1, waitlist: {size: 10}}
draw-held: {capacity: 3, waitlist: {size: 4}, draw: {at: "2099-05-01T12:00:00+09:00"}}
draw-pending: {capacity: 3, waitlist: {size: 10}, draw: {at: "2099-05-01T12:00:00+09:00"}}
coupons: {capacity: 5, coupon: {prefix: CAFE, validFrom: "2020-01-01T00:00:00Z", validUntil: "2099-01-01T00:00:00Z"}}
expired: {capacity: 5}
roster-numbers: {capacity: 5, eligibility: {roster: {configMap: rosters, key: numbers.csv, column: student_id}}}
roster-addresses: {capacity: 5, eligibility: {roster: {configMap: rosters, key: addresses.csv, column: student_id}}}
closed: {capacity: 1, waitlist: {size: 10}}
queued: {capacity: 2, waitlist: {size: 10}, mode: Queued}
duplicates: {capacity: 5}
