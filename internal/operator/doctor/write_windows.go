package doctor

import "os"

// canWrite sees only whether the path exists. Windows tells the rest to those who try.
func canWrite(path string) error {
	_, err := os.Stat(path)
	return err
}
