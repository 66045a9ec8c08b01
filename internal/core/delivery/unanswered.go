package delivery

const (
	// maxUnanswered bounds the memory that a stalled host takes. A message weighs 1,
	// and 1 more for each bytesPerWeight of its text. A request adds requestWeight.
	maxUnanswered  = 4096
	bytesPerWeight = 4 << 10
	requestWeight  = 8
	// Once all hosts together have maxUnansweredTotal, each may have only minUnanswered.
	maxUnansweredTotal, minUnanswered = maxUnanswered * 3 / 2, maxUnanswered / 16
	// maxUnansweredImages is in bytes. It leaves other hosts most of the budget for files.
	maxUnansweredImages = 12 << 20
)

func (d *dispatcher) isFull() bool {
	own := d.unanswered.Load()
	return own >= maxUnanswered || (own >= minUnanswered && d.service.unanswered.Load() >= maxUnansweredTotal)
}

func (d *dispatcher) hasRoomForImages() bool { return d.unansweredImages.Load() < maxUnansweredImages }

// reserve counts a rendered message as unanswered until the batch ends, so a chat that waits for a
// slow file takes no room. If there is none, the message and those after it must stay in the queue.
func (b *batch) reserve(m Message) bool {
	if b.isFull() {
		return false
	}
	if len(m.Images) > 0 && !b.hasRoomForImages() {
		if b.weight == 0 {
			b.pause(m.Channel, chatPause{over: b.hasRoomForImages})
		}
		return false
	}
	weight, imageBytes := int64(1+len(m.Text)/bytesPerWeight), int64(0)
	if b.weight == 0 {
		weight += requestWeight
	}
	for _, image := range m.Images {
		imageBytes += int64(len(image.Data))
	}
	b.addUnanswered(weight, imageBytes)
	return true
}

// release gives back all that the batch has reserved.
func (b *batch) release() { b.addUnanswered(-b.weight, -b.imageBytes) }

func (b *batch) addUnanswered(weight, imageBytes int64) {
	b.weight, b.imageBytes = b.weight+weight, b.imageBytes+imageBytes
	b.unanswered.Add(weight)
	b.unansweredImages.Add(imageBytes)
	b.service.unanswered.Add(weight)
}
