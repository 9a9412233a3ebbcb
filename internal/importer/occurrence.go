package importer

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
)

// occurrenceMemory is how many distinct records back a twin is always found.
const occurrenceMemory = 1 << 20

// idMaker names a record that has no id by its content and by how many times
// that content came before in its file. Twins so get different ids, and the ids
// stay the same when the file is renamed, compressed or appended to.
//
// The counts are held in two generations, and the older is dropped when the
// newer is full, which bounds memory however long the input is.
type idMaker struct {
	limit        int
	newer, older map[occurrenceKey]uint32
}

type occurrenceKey struct {
	content uint64
	file    int32
}

func (m *idMaker) id(file int, content []byte) string {
	sum := sha256.Sum256(content)
	key := occurrenceKey{binary.LittleEndian.Uint64(sum[:]), int32(file)}
	count, seen := m.newer[key]
	if !seen {
		count = m.older[key]
		if m.newer == nil || len(m.newer) >= m.limit {
			m.older, m.newer = m.newer, map[occurrenceKey]uint32{}
		}
	}
	m.newer[key] = count + 1
	return base64.RawURLEncoding.EncodeToString(binary.AppendUvarint(sum[:14:14], uint64(count)))
}
