package httpapi

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/issuer/stream"
)

const (
	// heartbeatInterval is shorter than the idle timeouts of proxies, and than the silenceTimeout of the pages.
	heartbeatInterval = 10 * time.Second
	// streamLifetime, plus jitter, ends a stream, so that its client reconnects and is authenticated again.
	// It must end before the campaign cache evicts an unused campaign.
	streamLifetime = 10 * time.Minute
)

type socket interface {
	net.Conn
	syscall.Conn
}

// eventWriter writes server-sent events to a connection that it owns.
type eventWriter struct {
	conn   socket
	caller auth.Identity
	now    func() time.Time
	out    []byte
}

// sendHeartbeats runs until the client disconnects or the stream ends.
func (s *eventWriter) sendHeartbeats() {
	defer s.closeConnection()
	discarded := make([]byte, 64)
	// The jitter keeps clients that connected together from reconnecting together.
	for remaining := streamLifetime + rand.N(streamLifetime/4); remaining > 0; remaining -= heartbeatInterval {
		err := s.conn.SetReadDeadline(time.Now().Add(min(heartbeatInterval, remaining)))
		for err == nil {
			_, err = s.conn.Read(discarded)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		s.write([]byte(":\n\n"))
	}
}

func (s *eventWriter) closeConnection() { _ = s.conn.Close() }

func (s *eventWriter) writeUpdate(update stream.Update) {
	s.out = s.out[:0]
	if update.Student != nil {
		s.out = appendEvent(s.out, "catalog", newCatalogView(update.Campaign, update.Student, s.caller, s.now()))
		s.out = appendEvent(s.out, "cart", struct {
			Items []campaign.CartItem `json:"items"`
		}{append([]campaign.CartItem{}, update.Student.Cart...)})
	} else if update.Campaign != nil {
		s.out = appendEvent(s.out, "campaign", newCampaignView(update.Campaign, s.caller, s.now()))
	}
	if update.Claim != nil {
		var view *Claim
		if update.Claim.State != "" {
			view = newClaimView(*update.Claim)
		}
		s.out = appendEvent(s.out, "claim", view)
	}
	s.write(s.out)
}

func appendEvent(out []byte, name string, value any) []byte {
	data, _ := json.Marshal(value) // It cannot fail, as in newJSONResponse. JSON has no line breaks.
	return append(append(append(out, "event: "+name+"\ndata: "...), data...), "\n\n"...)
}

// write never blocks. If the socket's buffer is full it closes the
// connection; the client gets the complete state when it reconnects.
func (s *eventWriter) write(events []byte) {
	written := 0
	if raw, err := s.conn.SyscallConn(); err == nil {
		_ = raw.Write(func(fd uintptr) bool {
			written, _ = syscall.Write(int(fd), events)
			return true
		})
	}
	if written != len(events) {
		s.closeConnection()
	}
}
