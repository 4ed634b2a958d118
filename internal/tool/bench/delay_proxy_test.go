package bench

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDelaysOfConsecutiveChunksOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const delay, interval, text = time.Millisecond, 100 * time.Microsecond, "abc"
		source, input := io.Pipe()
		output, destination := io.Pipe()
		go copyDelayed(destination, source, delay)
		start := time.Now()
		for i := range text {
			_, err := io.WriteString(input, text[i:i+1])
			require.NoError(t, err)
			time.Sleep(interval)
		}
		require.NoError(t, input.Close())
		for i := range text {
			received := make([]byte, 1)
			_, err := output.Read(received)
			require.NoError(t, err)
			assert.Equal(t, text[i], received[0])
			assert.Equal(t, delay+time.Duration(i)*interval, time.Since(start))
		}
	})
}
