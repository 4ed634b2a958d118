package enroll

import (
	"slices"
	"sync"

	"github.com/firstcome/firstcome/internal/issuer/httpapi"
)

// seatCounter lets changes run concurrently, except where their order decides who gets a seat.
type seatCounter struct {
	mu      sync.Mutex
	changed *sync.Cond
	// free is each campaign's remaining seats at the start, less those that the file has taken. reserved counts the changes in flight.
	free, reserved map[string]int
}

func newSeatCounter(members map[string]*httpapi.Campaign) *seatCounter {
	s := &seatCounter{free: make(map[string]int, len(members)), reserved: map[string]int{}}
	s.changed = sync.NewCond(&s.mu)
	for name, member := range members {
		s.free[name] = member.Remaining
	}
	return s
}

// reserveSeats waits until each of names is full, or has a seat whatever the results of the changes in flight.
// It returns the first name that is full, or "". The caller must call releaseSeats.
func (s *seatCounter) reserveSeats(names []string) (fullName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for slices.ContainsFunc(names, func(name string) bool { return s.free[name] > 0 && s.reserved[name] >= s.free[name] }) {
		s.changed.Wait()
	}
	for _, name := range names {
		if s.reserved[name]++; s.free[name] <= 0 && fullName == "" {
			fullName = name
		}
	}
	return fullName
}

func (s *seatCounter) releaseSeats(names []string, isGranted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if s.reserved[name]--; isGranted {
			s.free[name]--
		}
	}
	s.changed.Broadcast()
}
