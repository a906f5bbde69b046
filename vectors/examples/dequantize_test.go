// python make_vectors.py && go test dequantize_test.go
package dequantize

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"testing"
)

// Stands for your own code: element i of int4 codes, with a float32 scale for each block.
func dequantize(codes, scales []byte, blockSize, i int) float32 {
	return float32At(scales, i/blockSize) * float32(int8(codes[i/2]>>(4*(i%2))<<4)>>4)
}

func float32At(data []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
}

func TestDequantize(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile("golden/acme/int4/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var c struct {
		Input struct {
			Tensor []struct {
				BlockSize int `json:"block_size"`
			}
		}
	}
	if err := json.Unmarshal(read("case.json"), &c); err != nil {
		t.Fatal(err)
	}
	codes, scales, expected := read("buffer0.bin"), read("buffer1.bin"), read("expected_values.bin")
	for i := 0; i < len(expected)/4; i++ {
		got, want := dequantize(codes, scales, c.Input.Tensor[0].BlockSize, i), float32At(expected, i)
		if got != want {
			t.Errorf("element %d is %v, not %v", i, got, want)
		}
	}
}
