package importer

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
)

// idMaker names a record that has no id by its content and by how many times
// that content came before in the import. Twins so get different ids, in one file
// or in two. The ids of n twins are always the numbers 0 to n-1, so they stay the
// same when files are renamed, compressed, appended to or named in another order.
//
// A file that is a copy of another adds no twins: of a family of copies, the file
// that has a content most often counts.
type idMaker struct {
	tally    tally
	families families
}

// severalFiles is the owner of a content that more than one file has.
const severalFiles = -1

func (m *idMaker) id(ctx context.Context, in *input, rec *record) (string, error) {
	sum := sha256.Sum256([]byte(rec.content))
	number, err := m.number(ctx, in, tallyKey{binary.LittleEndian.Uint64(sum[:]), rec.Timestamp.Unix()})
	return base64.RawURLEncoding.EncodeToString(binary.AppendUvarint(sum[:14:14], uint64(number))), err
}

func (m *idMaker) number(ctx context.Context, in *input, key tallyKey) (uint32, error) {
	all := m.tally.get(key)
	if all.count == 0 || int(all.owner) == in.index {
		m.tally.put(key, count{all.count + 1, int32(in.index)})
		return all.count, m.tally.err
	}
	if !in.compared || all.owner != severalFiles && !m.families.inputs[all.owner].compared {
		if err := m.families.update(ctx); err != nil {
			return 0, err
		}
	}
	ofFile := func(index int) tallyKey { return key.within(2 * index) }
	ofFamily := func(index int) tallyKey { return key.within(2*m.families.of(index) + 1) }
	if all.owner != severalFiles {
		m.tally.put(ofFile(int(all.owner)), all)
		m.tally.put(ofFamily(int(all.owner)), all)
	}
	own, number := count{count: m.tally.get(ofFile(in.index)).count + 1}, uint32(0) // A copy repeats the first id.
	m.tally.put(ofFile(in.index), own)
	if own.count > m.tally.get(ofFamily(in.index)).count {
		m.tally.put(ofFamily(in.index), own)
		number, all.count = all.count, all.count+1
	}
	m.tally.put(key, count{all.count, severalFiles})
	return number, m.tally.err
}
