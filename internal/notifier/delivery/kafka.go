package delivery

import (
	"context"
	"fmt"

	"github.com/firstcome/firstcome/internal/store/kafka"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

func openKafka(url string, publicURL baseURL) (*channel, error) {
	topic, err := kafka.OpenTopic(url)
	if err != nil {
		return nil, fmt.Errorf("FIRSTCOME_NOTIFY_KAFKA is not usable: %w", err)
	}
	send := func(ctx context.Context, m ledger.Message) *failure {
		body, encodeFailure := publicURL.encodePayload(m.Notification)
		if encodeFailure != nil {
			return encodeFailure
		}
		// A student's records share a partition, and so keep their order.
		if err := topic.Publish(ctx, m.Student, body); err != nil {
			return &failure{class: failureChannelDown, cause: err.Error()}
		}
		return nil
	}
	return &channel{name: "kafka", maxInFlight: 512, accepts: hasStudent, send: send, close: topic.Close}, nil
}
