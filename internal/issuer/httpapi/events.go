package httpapi

import (
	"errors"
	"net/http"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/issuer/pipeline"
	"github.com/firstcome/firstcome/internal/issuer/stream"
)

// ServeEvents adds the route of server-sent events.
func (a *API) ServeEvents(service *pipeline.Pipeline, hub *stream.Hub) {
	subscribe := func(r *http.Request, caller auth.Identity, key campaign.Key) response {
		subscriber, err := hub.Subscribe(r.Context(), key, caller.Student)
		if err != nil {
			return newSubscribeFailure(err)
		}
		return response{outcome: "OK", stream: func(w http.ResponseWriter) {
			conn := hijackConnection(w, r)
			if conn == nil {
				subscriber.Close()
				return
			}
			s := &eventWriter{conn: conn, caller: caller, now: service.Now}
			subscriber.Start(s.writeUpdate, s.closeConnection)
			go func() {
				defer subscriber.Close()
				s.sendHeartbeats()
			}()
		}}
	}
	a.addRoute("GET "+campaignPath+"/events", "events", withCampaignKey(subscribe))
	a.addRoute("GET "+catalogPath+"/events", "events", withCatalogKey(subscribe))
}

func newSubscribeFailure(err error) response {
	if errors.Is(err, stream.ErrNotFound) {
		return refusals[campaign.NotFound]
	}
	return unavailable
}

// hijackConnection sends a stream's headers and takes its connection from net/http, whose buffers
// and deep stack are most of what an open stream would cost. It returns nil if no body is to follow.
func hijackConnection(w http.ResponseWriter, r *http.Request) socket {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	// The body ends with the connection, and so needs no chunks.
	w.Header().Set("Transfer-Encoding", "identity")
	w.Header().Set("Connection", "close")
	controller := http.NewResponseController(w)
	if err := controller.Flush(); err != nil || r.Method == http.MethodHead {
		return nil
	}
	conn, _, _ := controller.Hijack()
	hijacked, _ := conn.(socket)
	return hijacked
}
